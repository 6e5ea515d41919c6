from email.message import EmailMessage

import pytest

from tests.mailing import message
from uptake.mail.boxes.base import MailError
from uptake.mail.reading import mime


def nested(levels):
    opening = "Content-Type: multipart/mixed; boundary=b{0}\n\n--b{0}\n"
    return ("From: a@example.com\n" + "".join(map(opening.format, range(levels))) + "\nHi").encode()


@pytest.mark.parametrize(
    ("data", "label", "text"),
    [
        (b"It\x92s \x8040", "ISO-8859-1", "It\u2019s €40"),
        (b"\x8040", "us-ascii", "€40"),
        ("สวัสดี".encode("cp874"), "windows-874", "สวัสดี"),
        ("똠".encode("cp949"), "ks_c_5601-1987", "똠"),
        ("Hyvää".encode("utf-7"), "unicode-1-1-utf-7", "Hyvää"),
        ("Hyvää".encode("utf-16"), "utf-16", "Hyvää"),
        ("Hyvää".encode("utf-16"), None, "Hyvää"),
        ("Hyvää".encode(), None, "Hyvää"),
        ("Hyvää".encode("cp1252"), None, "Hyvää"),
        ("Hyvää".encode(), "unknown-8bit", "Hyvää"),
        (b"abc", "base64", "abc"),
        (b"abc", "punycode", "abc"),
        (b"abc", "a\0\udcff", "abc"),
    ],
)
def test_charset_labels(data, label, text):
    assert mime.decoded(data, label) == text


def test_the_searchable_text_is_what_a_mail_program_shows():
    made = EmailMessage()
    made.set_content("Use another program.")
    made.add_alternative("<p hidden>Teaser</p><p>The <b>plum</b>ber</p>", subtype="html")
    made.add_attachment(mime.parse(message("a@example.com", "x", "comes on Friday.")))
    made.add_attachment("Not shown.", filename="notes.txt")
    assert mime.searchable_text(made.as_bytes()).split() == [
        "The",
        "plumber",
        "comes",
        "on",
        "Friday.",
    ]


def test_a_paper_clip_is_for_files_and_not_for_logos_or_signatures():
    made = EmailMessage()
    made.set_content("<img src='cid:logo'>Hi", subtype="html")
    made.add_related(b"x", "image", "png", cid="<logo>", filename="image001.png")
    made.add_attachment(b"x", "application", "pkcs7-signature", filename="smime.p7s")
    assert not mime.has_attachment(made.as_bytes())
    made.add_attachment(b"x", "image", "jpeg", disposition="inline", cid="<photo>")
    assert mime.has_attachment(made.as_bytes())


def test_deep_nesting_is_refused():
    assert mime.searchable_text(nested(mime.MAX_DEPTH)) == "Hi"
    with pytest.raises(MailError, match="more than 50 deep"):
        mime.parse(nested(5000))
    assert mime.searchable_text(nested(5000)) == ""
    assert not mime.has_attachment(nested(5000))
