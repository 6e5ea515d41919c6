from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mailing import message
from uptake.grammars.language import Language
from uptake.mail import speakable
from uptake.mail.boxes import headers
from uptake.mail.boxes.base import MailError

ENGLISH = Language.load("en")


def spoken(data):
    return " ".join(speakable.letter(data, ENGLISH).pieces)


def html(markup):
    return b"From: a@example.com\nContent-Type: text/html; charset=utf-8\n\n" + markup


def test_real_replies_are_read_without_their_history(data):
    for path in (data / "mail").glob("*.eml"):
        assert spoken(path.read_bytes()) == "Hello.", path.name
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


def test_answers_between_quotations_are_kept():
    body = "On 3 March 2025, Anna wrote:\n> Tea?\nYes.\n> Cake?\nNo."
    assert spoken(message("a@example.com", "Re: x", body)) == "Yes. No."


def test_what_is_forwarded_is_read():
    body = "See this.\n\n---- Forwarded message ----\nFrom: b@example.com\nSubject: x\n\nThe news."
    assert (
        spoken(message("a@example.com", "Fwd: x", body)) == "See this. Forwarded message. The news."
    )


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
