"""History, forwards, inline answers and signatures, in model-written copies of clients' layouts."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.mail.reading import heard, read

SAM, IVO = "Sam Taylor <sam@example.org>", "Ivo Marsh <ivo@example.net>"
WROTE = f"On Thu, 31 Dec 2026 at 09:15, {SAM} wrote:\n"
_OUTLOOK = {
    "en": "From: {}\nSent: Thursday, December 31, 2026 9:15 AM\nTo: Nora\nSubject: Picnic\n\n",
    "fi": "Lähettäjä: {}\nLähetetty: 31.12.2026 9.15\nVastaanottaja: Nora\nAihe: Retki\n\n",
    "sv": "Från: {}\nSkickat: den 31 december 2026 09:15\nTill: Nora\nÄmne: Utflykt\n\n",
    "de": "Von: {}\nGesendet: 31. Dezember 2026 09:15\nAn: Nora\nBetreff: Picnic\n\n",
}


def outlook(language="en", sender=SAM):
    return _OUTLOOK[language].format(sender)


@pytest.mark.parametrize(
    "tail",
    [
        f"Get Outlook for iOS<https://example.com/o>\n{'_' * 32}\n{outlook()}Noon?\n\nThanks,\nSam",
        f"Mvh\nNora\n\n{outlook('sv')}Vi ses vid sjön.",
        f"{WROTE}> Can you come?\n\n-- \nNora Quill\nhttps://example.org",
        f"{WROTE}> Can you come?\n\nCheers,\nNora",
        f"{WROTE}> ---------- Forwarded message ---------\n> From: {IVO}\n> Subject: x\n>\n> Old",
        "On Thursday, Sam Taylor wrote:\n> Old",
        "Den tors 31 dec. 2026 kl 09:15 skrev Sam Taylor <\nsam@example.org>:\n\n> Kommer du?",
        f"Sent with Proton Mail secure email.\n\n------- Original Message -------\n{WROTE}\n> Old",
        "Skickat från min Samsung Galaxy-smartphone.\n\n-------- Originalmeddelande --------\n"
        f"Från: {SAM}\nDatum: 2026-12-31 09:15 (GMT+01:00)\nTill: Nora\nRubrik: x\n\nKommer du?",
        "Ystävällisin terveisin\n\nNora Quill\nmyyntipäällikkö\nOy Firma Ab\n"
        "Katu 1 A, 00100 Helsinki\npuh. 040 123 4567\nnora@example.org",
    ],
)
def test_a_plain_quotation_or_sign_off_goes_without_a_word(tail):
    letter = read(f"Fine by me.\n\n{tail}", "[EXTERNAL] RE: Fwd: Picnic")
    assert (letter.pieces, letter.left_out) == (["Fine by me."], False)


@pytest.mark.parametrize(
    "tail",
    [
        f"{outlook()}Can you bring chairs? Only two.",
        f"{outlook(sender=IVO)}The listener never got this. Only two.",
        f"{outlook('de')}Only two.",
        "to 31.12.2026 klo 9.15 Sam Taylor (sam@example.org) kirjoitti:\n\nOnly two.",
        "Ivo wrote:\n> Only two.",
        "Thanks,\nNora\n+44 20 7946 0000\nOnly two",
        "-- \nNora Quill\nI have very few chairs. Only two.",
    ],
)
def test_the_listener_is_told_when_more_may_be_left_out(tail):
    body = f"Done.\n\n{tail}"
    letter, whole = read(body, "RE: Picnic"), read(body, "RE: Picnic", whole=True)
    assert (letter.pieces, letter.left_out) == (["Done."], True)
    assert whole.pieces[-1].endswith("Only two.")
    assert not whole.left_out


@pytest.mark.parametrize("subject", ["Plans", "Re: Plans"])
@pytest.mark.parametrize(
    "body",
    [
        "Hei Sam,\n\nKiitos!\n\nOvikoodi on 4471\nPysäköi leipomon taakse",
        "Det går bra.\n\nHälsningar\nNora\n\nPortkod 4471\nTa med pass",
        "Can you buy these?\nThanks\nMilk\nEggs\nBread",
        "Hi Sam,\n\nThanks,\nNora",
        "We have moved.\n\nThanks,\nRoom B",
        "Booked.\n\nBest regards,\nNora\n\nMy new number is 07700 900123",
        "Your parcel has left.\n\nSent from the warehouse in Leeds",
        "Paketti on matkalla.\n\nLähetetty varastosta",
        "The hall is booked.\n-- \nThe band has cancelled, so we need a new one.",
        "Agenda\n--\nBudget\nHiring",
        "Discounts apply to orders\n> €500 in total",
        "Open\n> Settings\n> Account",
        "Here is what the landlord wrote on 3 March 2026:\n\n> The rent goes up.",
        "Ivo Marsh wrote on 31 Dec 2026 at 09:15:\n\nIt fails on Linux.",
        f"Uusi viesti.\n\nLähettäjä: {IVO}\nPäivämäärä: 31.12.2026\nAihe: Kakku\n\nOnnistuuko?",
        "I got the\nforwarded message\nyesterday.",
    ],
)
def test_what_only_looks_like_history_or_a_signature_is_read(body, subject):
    said = iter(re.findall(r"\w+", heard(body, subject)))
    assert all(word in said for word in re.findall(r"\w+", body))


@pytest.mark.parametrize(
    ("language", "subject", "body", "said"),
    [
        (
            "en",
            "Urgent",
            f"Please fix.\n\nKind regards,\nNora\n\n{outlook(sender=IVO)}It leaks.",
            f"Please fix. {' '.join(outlook(sender=IVO).split())}. It leaks.",
        ),
        (
            "en",
            "Re: Picnic",
            f"He says:\n\n> Begin forwarded message:\n>\n> From: {IVO}\n> Subject: NAME\n>\n> No.",
            "He says: Forwarded message from Ivo Marsh, about NAME. No.",
        ),
        (
            "en",
            "FW: Picnic",
            f"{outlook(sender=IVO)}Date: Friday.\n\n{outlook()}When?",
            "Forwarded message from Ivo Marsh, about Picnic. Date: Friday. "
            "Earlier message from Sam Taylor, about Picnic. When?",
        ),
        (
            "fi",
            "[ULKOINEN] VL: Retki",
            f"Tiedoksi.\n\n{outlook('fi', IVO)}Kattila vuotaa.",
            "Tiedoksi. Välitetty viesti, lähettäjä Ivo Marsh, aiheena Retki. Kattila vuotaa.",
        ),
        (
            "sv",
            "Titta",
            f"---------- Vidarebefordrat meddelande ---------\nFrån: {IVO}\nSubject: Tak\n\nLäck.",
            "Vidarebefordrat meddelande från Ivo Marsh, med ämnet Tak. Läck.",
        ),
    ],
)
def test_a_forward_is_read_whatever_its_subject(language, subject, body, said):
    assert heard(body, subject, language=language) == said


def test_a_reply_with_a_new_subject_is_known_by_whom_it_quotes():
    threaded = "In-Reply-To: <1@example.org>\n"
    assert heard(f"Fine.\n\n{outlook()}Old.", head=threaded) == "Fine."
    assert heard(f"Fine.\n\n{outlook(sender='Sam Jones')}New.", head=threaded).endswith("New.")
    assert heard(f"From your web form.\n\n{outlook()}New.").endswith("New.")


@pytest.mark.parametrize(
    "body",
    [
        f"See my comments in red.\n\n{outlook()}Chairs?\nTwo.",
        f"Vastaukset alla.\n\nt. Nora\n\n{outlook('fi')}Chairs?\nTwo.",
        f"Se mina svar nedan.\n/Nora\n\n{outlook('sv')}Chairs?\nTwo.",
        f"Hi Sam\n\n{outlook()}Chairs?\nNora: Two.",
        f"Hi Sam\n\n{outlook()}Chairs? [NQ] Two.",
        f"Hi Sam\n\n{outlook()}Chairs?\n--> Two.",
        f"Answers inline.\n\n{WROTE}> Chairs? Two.",
        f"{outlook()}Chairs?\nTwo.",
    ],
)
def test_answers_inside_the_history_are_read_and_older_history_is_not(body):
    letter = read(f"{body}\n> {WROTE}> Oldest.", "RE: Picnic")
    assert re.search(r"Earlier message.*Chairs\?.* Two\.$", " ".join(letter.pieces))
    assert letter.left_out


def test_a_swedish_greeting_does_not_point_below_as_in_finnish():
    assert (
        heard(f"Hej alla, jag kommer.\n\n{outlook('sv')}Old.", "SV: x") == "Hej alla, jag kommer."
    )


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (
            f"Hi,\n\n{WROTE}> Tea?\nYes.\n> > Older.\n> I paid.\nThanks!\n> Bye\n\nCheers,\nNora",
            "Hi, Quote: Tea? Answer: Yes. Quote: I paid. Answer: Thanks!",
        ),
        (f"{WROTE}> Tea?\n>\n> Thanks,\n> Sam\n\nYes.", "Quote: Tea? Answer: Yes."),
        (f"{WROTE}> We meet at the lake.\n\nI can't.\n\nBest,\nNora", "I can't."),
        (f"{WROTE}> Tea? {'Some news. ' * 50}Bye.\n\nYes.", "Quote: Tea? Bye. Answer: Yes."),
        (f"Yes.\n\n{WROTE}> Tea?\n> Sam\n\nThis is confidential.", "Yes. This is confidential."),
        ("> Tea?\nYes.", "Quote: Tea? Answer: Yes."),
    ],
)
def test_an_answer_follows_its_question(body, said):
    assert heard(body, "Re: Picnic") == said


_SHAPES = [
    *("", "--", "-- ", "Thanks,", "Thanks!", "Nora", "Terveisin", "Sent from my iPhone", "_" * 30),
    *(
        "{}",
        "{}.",
        "{}?",
        "{}:",
        "> {}",
        "> > {}?",
        "> 5 {}",
        "[NQ] {}",
        "Note: {}",
        "See below {}",
    ),
    *("{} wrote:", "{} 040 123 4567", "From: {}", "To: {}", "Subject: {}", "Date: {} 2026 9:15"),
    *(
        WROTE,
        outlook(),
        outlook("fi", IVO),
        "-----Original Message-----",
        "Begin forwarded message:",
    ),
]
_SUBJECTS = st.sampled_from(["", "Plans", "Re: Plans", "Fwd: Plans"])


def _numbered(shapes):
    return "\n".join(shape.format(f"word{number}x") for number, shape in enumerate(shapes))


def _numbered_words(text):
    return re.findall(r"word\d+x", text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(_SHAPES), max_size=20), _SUBJECTS, st.booleans())
def test_each_word_is_spoken_or_in_the_whole_text(shapes, subject, as_html):
    body = _numbered(shapes)
    written, kind = _numbered_words(body), "text/html" if as_html else "text/plain"
    if as_html:
        body = "<div>" + body.replace("<", "&lt;").replace("\n", "<br>")
    assert _numbered_words(heard(body, subject, kind, whole=True)) == written
    said = _numbered_words(heard(body, subject, kind))
    assert said == [word for word in written if word in said]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(_SHAPES[:19]), max_size=12), _SUBJECTS)
def test_a_sentence_outside_quotations_is_never_dropped_in_silence(shapes, subject):
    body = _numbered(shapes).replace("x.", "x is a sentence.")
    letter = read(body, subject)
    sentences = re.findall(r"word\d+x is a sentence", body)
    assert letter.left_out or all(each in " ".join(letter.pieces) for each in sentences)
