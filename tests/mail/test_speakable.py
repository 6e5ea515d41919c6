from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mail.reading import in_helsinki
from tests.mailing import message
from uptake.grammars.language import Language
from uptake.mail.boxes import headers
from uptake.mail.boxes.base import MailError
from uptake.mail.reading import speakable

ENGLISH = Language.load("en")


def spoken(data):
    return " ".join(speakable.letter(data, ENGLISH).pieces)


def html(markup):
    return b"From: a@example.com\nContent-Type: text/html; charset=utf-8\n\n" + markup


SAMPLES = Path(__file__).parent / "samples"  # model-written
LEAK = "The boiler is leaking and the cellar is wet."
FORWARD = f"Please deal with this today. Forwarded message from Ivo Marsh, about Boiler. {LEAK}"
HEARD = {
    "bounce": "Your message could not be delivered to ivo@example.net. That address doesn't exist. "
    "Your message could not be delivered. <ivo@example.net>: 550 5.1.1 no such user.",
    "charset-cp1252": "It\u2019s €40 \u2013 don\u2019t pay more.",
    "charset-thai": "The meeting is on Tuesday.",
    "charset-undeclared": "Hyvää päivää, Jörg.",
    "enquiry-form": "You have a new enquiry from your website. From: Ivo Marsh <ivo@example.net> "
    "Date: 31 December 2026 Subject: Wedding cake. Could you bake for eighty guests on 6 March?",
    "flowed-delsp": "The appointment is on Tuesday.",
    "flowed": "This line was wrapped by the sender's program. >Stuffed line.",
    "forward-attached": f"See this. Attached message from Ivo Marsh, about Boiler. {LEAK}",
    "forward-new-subject": FORWARD,
    "forward-tagged": FORWARD,
    "greater-than": "Our rates: < 10 boxes cost 5 euros each > 10 boxes cost 4 euros each.",
    "inline-outlook": "My answers are below, marked NQ. Earlier message from Sam, about Picnic. "
    "Can you bring chairs? [NQ] Only two, the rest are broken. "
    "Can you drive? [NQ] No, the car is at the garage.",
    "inline-quoted": "Quote: Can you bring chairs? Answer: Yes. "
    "Quote: And can you drive? Answer: No.",
    "invitation-outlook": "This is an invitation: Roof survey. "
    "Tuesday 12 January 2027, from 16:00 to 17:00. The place is Room 4. Bring the drawings.",
    "photo-only": "",
    "plain-placeholder": "Your payment of 40 euros is due on Friday.",
    "preheader-important": "The shop opens on Monday.",
    "rule-two-dashes": "The hall is booked. The band has cancelled, so we need a new one by "
    "Friday. Can you ring round? The caterer wants the deposit today.",
    "thanks-then-content": "Hi Sam, Thanks! "
    "The door code is 4471 Park behind the bakery Bring your passport.",
    "unmarked-history": "Count me in.",
    "unspaced-chinese": (SAMPLES / "unspaced-chinese.eml").read_text("utf-8").split()[-1],
}


@pytest.mark.parametrize("name", HEARD)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_samples(name, newline):
    data = (SAMPLES / f"{name}.eml").read_bytes().replace(b"\n", newline)
    with in_helsinki():
        letter = speakable.letter(data, ENGLISH)
    assert " ".join(letter.pieces) == HEARD[name]
    assert letter.left_out == (name == "unmarked-history")
    assert letter.pictures == (name == "photo-only")
    assert letter.attachments == []


def test_real_replies_are_read_without_their_history(data):
    for path in (data / "mail").glob("*.eml"):
        if path.name != "outlook.eml":
            assert spoken(path.read_bytes()) == "Hello.", path.name
    # Its HTML has other words than its plain text, and its headers are those of a forward.
    assert spoken((data / "mail" / "outlook.eml").read_bytes()).startswith("Allo! Follow up MIME!")
    pages = list((data / "mail").glob("*.html"))
    assert {spoken(html(path.read_bytes())) for path in pages} == {"Hi. I am fine."}


@pytest.mark.parametrize(
    "tail",
    [
        "On Mon, Mar 3, 2025 at 10:00 AM Anna Berg <anna.berg@example.com>\nwrote:\n\n> old",
        "Anna wrote:\n> old",
        "ma 3. maalisk. 2025 klo 10.00 Mikko (m@example.fi) kirjoitti:\n\n> vanha",
        "Mikko kirjoitti 3.3.2025 kello 10.00:\n> vanha",
        "Lähettäjä: Mikko\nLähetetty: 3. maaliskuuta 2025\nVastaanottaja: Aino\nAihe: X\n\nvanha",
        "-----Alkuperäinen viesti-----\nLähettäjä: m@example.fi\nAihe: X\n\nvanha",
        "Den mån 3 mars 2025 kl 10:00 skrev Erik <e@example.se>:\n> gammalt",
        "Från: Erik\nSkickat: den 3 mars 2025\nTill: Sara\nÄmne: X\n\ngammalt",
        "Best regards,\nAnna Berg\nHead of Sales\n+44 20 7946 0000",
        "Ystävällisin terveisin\nMikko Virtanen",
        "t. Mikko",
        "Med vänliga hälsningar,\nErik",
        "Mvh Erik",
        "/Erik",
        "Lähetetty iPhonesta",
        "Skickat från min iPhone",
        "-- \nAnna, who has a long motto that goes on and on.",
    ],
)
def test_history_and_signatures_are_left_out(tail):
    assert spoken(message("a@example.com", "Re: x", f"New text.\n\n{tail}")) == "New text."


@pytest.mark.parametrize(
    "body",
    [
        "Hi.\nThanks,\nThe meeting has moved to five, so please tell the others.",
        "Thanks, I got it.\nCome at five.",
        "Buy these:\n- milk\n- eggs at five.",
        "Your trip.\nFrom: London\nTo: Leeds\nDate: 3 March 2025 at five.",
        "Well.\nBest\nP.S. five.",
    ],
)
def test_the_senders_own_words_are_kept(body):
    assert spoken(message("a@example.com", "x", body)) == " ".join(body.split())


def test_html_links_and_attachments():
    made = EmailMessage()
    made["From"] = "a@example.com"
    made.set_content(
        "<style>p{}</style><p>Caf&eacute; at https://www.example.com/a?b=c.</p><script>x</script>"
        "<blockquote>A motto.</blockquote><p style='display:none'>Hidden</p>",
        subtype="html",
    )
    made.add_attachment(b"%PDF", "application", "pdf", filename="menu.pdf")
    letter = speakable.letter(made.as_bytes(), ENGLISH)
    assert letter.pieces == ["Café at a link to example.com. A motto."]
    assert letter.attachments == ["menu.pdf"]


@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("iso-8859-15", "Hyvää €."),
        ("koi8-r", "Привет."),
        ("shift_jis", "こんにちは."),
        ("utf-16", "Hej då."),
    ],
)
def test_any_declared_charset(charset, text):
    head = f"From: a@example.com\nContent-Type: text/plain; charset={charset}\n\n"
    assert spoken(head.encode() + text.encode(charset)) == text


def test_a_long_text_comes_in_pieces_that_lose_nothing():
    body = "A sentence of some length. " * 100 + "word " * 300 + "end."
    pieces = speakable.letter(message("a@example.com", "x", body), ENGLISH).pieces
    assert max(map(len, pieces)) <= speakable.PIECE + 1
    assert " ".join(pieces) == body


def test_a_script_without_spaces_comes_in_shorter_pieces_that_lose_nothing():
    body = "会议改到周二下午三点。" * 30 + "请准时参加" * 100 + "。"
    pieces = speakable.letter(message("a@example.com", "x", body), ENGLISH).pieces
    assert max(map(len, pieces)) < speakable.PIECE / 2
    assert "".join(pieces) == body
    linked = message("a@example.com", "x", "请看https://example.com/a然后回复。")
    assert spoken(linked) == "请看a link to example.com然后回复。"


def test_terminal_colours_and_separate_accents():
    data = message("a@example.com", "x", "\x1b[32mHyva\u0308\x1b[0m")
    assert spoken(data) == "Hyvä."


def test_encoded_data_is_left_out_until_asked_for():
    data = message("a@example.com", "x", "The key:\n\n" + "aB3" * 40)
    letter = speakable.letter(data, ENGLISH)
    assert (letter.pieces, letter.left_out) == (["The key:"], True)
    assert "aB3" * 40 in speakable.letter(data, ENGLISH, whole=True).pieces[0]


@pytest.mark.parametrize(
    "data",
    [
        b"Still here.",
        b"Content-Type: text/plain; charset=no-such-set\n\nStill here.",
        b"Content-Type: text/plain; name*=a; name*0=b\n\nStill here.",
        b"Content-Type: multipart/mixed\n\nStill here.",
        b"Content-Type: multipart/mixed; boundary=a\n\n--b\nContent-ID: <1>\n\nStill here.",
    ],
)
def test_a_damaged_message_is_read_if_it_can_be(data):
    assert spoken(data) == "Still here."


@pytest.mark.parametrize(
    "data", [b"", b"\x00\x01\xff", b"Content-Type: message/rfc822\n\n" * 400 + b"Hi"]
)
def test_what_cannot_be_read_is_called_broken(data):
    with pytest.raises(MailError) as raised:
        speakable.letter(data, ENGLISH)
    assert raised.value.prompt == "broken"


def test_text_past_the_limit_is_announced():
    assert speakable.letter(message("a@example.com", "x", "Many words.\n" * 20_000), ENGLISH).cut


_PARTS = [
    b"From: ",
    b"Subject: ",
    b"Date: ",
    b"To: ",
    b"\n",
    b"\n\n",
    b"=?utf-8?b?",
    b"=?x?q?=1B",
    b"?=",
    b"\x1b[2J",
    b"\xff",
    b"(",
    b"<",
    b'"',
    b"a@b.cc",
    b"Content-Type: multipart/mixed; boundary=x\n",
    b"--x\n",
    b"Content-Type: text/html\n",
    b"Mon, 99 Mar 99999 10:00 +9999",
]


@given(st.lists(st.sampled_from(_PARTS), max_size=25).map(b"".join))
def test_any_bytes_are_listed_and_then_read_or_called_broken(data):
    envelope = headers.read(data).envelope("inbox", "1", "")
    assert (envelope.subject + envelope.person.name).isprintable()
    try:
        assert spoken(data).isprintable()
    except MailError as error:
        assert error.prompt == "broken"  # noqa: PT017
