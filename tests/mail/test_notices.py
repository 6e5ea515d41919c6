"""Invitations, bounces and attachments, in model-written copies of what servers send."""

import base64

import pytest

from tests.mail.reading import heard, in_helsinki, parts, read

NOON = "DTSTART:20270112T100000Z"
AT_NOON = "Tuesday 12 January 2027 at 12:00."


def calendar(*fields, method="REQUEST", zone="", count=1):
    event = "\n".join(["BEGIN:VEVENT", "SUMMARY:Roof\\, attic", *fields, "END:VEVENT\n"])
    events = "".join(event.replace("attic", "attic" + "!" * number) for number in range(count))
    return f"BEGIN:VCALENDAR\nMETHOD:{method}\n{zone}{events}END:VCALENDAR\n"


def told(text, **options):
    with in_helsinki():
        return heard(text, kind="text/calendar", **options)


def custom_zone(offset, rule="FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=10"):
    return (
        "BEGIN:VTIMEZONE\nTZID:Customized Time Zone\nBEGIN:STANDARD\nDTSTART:16010101T030000\n"
        f"TZOFFSETFROM:{offset}\nTZOFFSETTO:{offset}\nRRULE:{rule}\nEND:STANDARD\nEND:VTIMEZONE\n"
    )


@pytest.mark.parametrize(
    ("fields", "when"),
    [
        (["DTSTART;TZID=America/New_York:20270112T050000"], AT_NOON),
        (["DTSTART;TZID=W. Europe Standard Time:20270112T110000"], AT_NOON),
        (["DTSTART:20270112T120000", "RRULE:FREQ=WEEKLY"], f"{AT_NOON} It repeats."),
        (["DTSTART;TZID=Moon:20270112T120000"], f"{AT_NOON} That is in the sender's time zone."),
        ([NOON, "DURATION:PT90M"], "Tuesday 12 January 2027, from 12:00 to 13:30."),
        (["DTSTART:20270712T220000Z"], "Tuesday 13 July 2027 at 1:00."),
        (
            ["DTSTART;VALUE=DATE:20270112", "DTEND;VALUE=DATE:20270113"],
            "Tuesday 12 January 2027, all day.",
        ),
        (
            ["DTSTART;VALUE=DATE:20270112", "DTEND;VALUE=DATE:20270114"],
            "From Tuesday 12 January 2027 to Wednesday 13 January 2027.",
        ),
    ],
)
def test_an_invitation_is_told_by_the_listeners_clock(fields, when):
    assert told(calendar(*fields)) == f"This is an invitation: Roof, attic. {when}"


def test_each_message_has_its_own_custom_zone():
    start = "DTSTART;TZID=Customized Time Zone:20270112T120000"
    assert told(calendar(start, zone=custom_zone("+0200"))).endswith("at 12:00.")
    assert told(calendar(start, zone=custom_zone("-0100"))).endswith("at 15:00.")
    endless = custom_zone("-0100", "FREQ=SECONDLY")
    assert told(calendar(start, zone=endless)).endswith("at 15:00.")


def test_an_outlook_zone_has_its_summer_time():
    summer = (
        "BEGIN:DAYLIGHT\nDTSTART:16010101T020000\nTZOFFSETFROM:+0100\nTZOFFSETTO:+0200\n"
        "RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=3\nEND:DAYLIGHT\nEND:VTIMEZONE"
    )
    zone = custom_zone("+0100").replace("END:VTIMEZONE", summer)
    for month in ("01", "07"):
        text = calendar(f"DTSTART;TZID=Customized Time Zone:2027{month}12T120000", zone=zone)
        assert told(text.replace("\n", " \r\n")).endswith("at 13:00.")


@pytest.mark.parametrize(
    ("method", "field", "opening"),
    [
        ("CANCEL", "UID:1", "This event is cancelled"),
        ("REPLY", "ATTENDEE;PARTSTAT=DECLINED;CN=Ivo:mailto:i@example.net", "Ivo has declined"),
        ("REPLY", "ATTENDEE;PARTSTAT=ACCEPTED:mailto:i@example.net", "i@example.net has accepted"),
        ("COUNTER", "UID:1", "This proposes a change"),
        ("PUBLISH", "UID:1", "This is a calendar entry"),
    ],
)
def test_the_kind_of_calendar_message_is_told(method, field, opening):
    assert told(calendar(NOON, field, method=method)).startswith(opening)


def test_an_invitation_in_finnish_and_swedish():
    text = calendar(NOON, "DURATION:PT1H", "LOCATION:Aula")
    assert told(text, language="fi") == (
        "Tämä on kutsu: Roof, attic. Tiistaina 12. tammikuuta 2027, "
        "alkaa kello 12.00 ja päättyy kello 13.00. Paikka on Aula."
    )
    assert told(text, language="sv") == (
        "Det här är en inbjudan: Roof, attic. Tisdag den 12 januari 2027, "
        "från klockan 12.00 till 13.00. Platsen är Aula."
    )


def test_an_invitation_that_comes_twice_is_told_once():
    text = calendar("DESCRIPTION:Bring the drawings.")
    copies = (f"Content-Type: {kind}\n\n{text}" for kind in ("text/calendar", "a/b; name=i.ics"))
    letter = read(**parts("mixed", "\nBring the drawings.", *copies))
    assert letter.pieces == ["This is an invitation: Roof, attic. Bring the drawings."]
    assert letter.attachments == ["i.ics"]


def test_the_rest_of_a_long_calendar_can_be_asked_for():
    text = calendar(NOON, count=20)
    assert read(text, kind="text/calendar").left_out
    assert (told(text).count("Roof"), told(text, whole=True).count("Roof")) == (6, 20)


def test_a_damaged_calendar_does_not_hide_the_text():
    damaged = parts("mixed", "\nCome.", "Content-Type: text/calendar\n\nBEGIN:")
    assert heard(**damaged) == "It has a calendar entry that I can't read. Come."


@pytest.mark.parametrize(
    ("language", "fields", "said"),
    [
        (
            "en",
            "Action: delayed\nStatus: 4.4.1",
            "Your message has not reached i@example.net yet, and the server is still trying.",
        ),
        (
            "fi",
            "Action: failed\nStatus: 5.0.0\nDiagnostic-Code: smtp; 552 5.2.2 Over quota",
            "Viestiäsi ei voitu toimittaa osoitteeseen i@example.net. "
            "Vastaanottajan postilaatikko on täynnä.",
        ),
        (
            "sv",
            "Action: failed\nStatus: 5.1.10",
            "Ditt meddelande kunde inte levereras till i@example.net. Adressen finns inte.",
        ),
    ],
)
def test_a_bounce_is_told_without_the_message_that_it_returns(language, fields, said):
    report = parts(
        "report",
        "Content-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example.org\n\n"
        f"Final-Recipient: rfc822;i@example.net\n{fields}\n",
        "Content-Type: message/rfc822\n\nSubject: Boiler\n\nIt leaks.",
    )
    letter = read(**report, language=language)
    assert (letter.pieces, letter.attachments) == ([said], [])
    assert heard(**report, whole=True).endswith("Attached message, about Boiler. It leaks.")


def test_a_bounce_in_plain_text_stops_at_the_returned_headers():
    body = "No such user.\n\nReturn-path: <sam@example.org>\nContent-Type: text/plain\n\nHello"
    letter = read(body, head="X-Failed-Recipients: i@example.net\n")
    assert letter.pieces == ["Your message could not be delivered to i@example.net. No such user."]
    assert letter.left_out


@pytest.mark.parametrize("kind", ["message/rfc822", "application/octet-stream; name=a.eml"])
def test_an_encoded_attached_message_is_read_with_its_attachments(kind):
    inner = (
        b"From: =?utf-8?q?J=C3=B6rg?= <j@example.net>\n"
        b"Content-Type: multipart/mixed; boundary=C\n\n"
        b"--C\n\nIt leaks.\n--C\nContent-Type: application/pdf; name=bill.pdf\n\nx\n--C--\n"
    )
    part = f"Content-Type: {kind}\nContent-Transfer-Encoding: base64\n\n"
    letter = read(**parts("mixed", part + base64.encodebytes(inner).decode()))
    assert letter.pieces == ["Attached message from Jörg. It leaks."]
    assert letter.attachments[-1] == "bill.pdf"


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("application/pdf", "a PDF document"),
        ("image/heic", "a picture"),
        ("application/x-odd", "a file with no name"),
        ('a/b; name="=?iso-8859-1?Q?p=F6yt=E4kirja.doc?="', "pöytäkirja.doc"),
        ("a/b; name*0*=utf-8''p%C3%B6yt; name*1*=%C3%A4kirja.doc", "pöytäkirja.doc"),
        ('a/b; name="pöytäkirja\x1b.doc"', "pöytäkirja.doc"),
    ],
)
def test_an_attachment_has_its_name_or_plain_words(kind, name):
    part = f"Content-Type: {kind}\nContent-Disposition: attachment\n\nx"
    assert read(**parts("mixed", part)).attachments == [name]
