import pytest

from tests.mail.reading import heard, parts, read


def page(html, **options):
    return heard(html, kind="text/html", **options)


@pytest.mark.parametrize(
    "before",
    [
        '<div style="DISPLAY: none !important">Teaser<p>More</p></div>',
        '<div style="max-height:0px;overflow:hidden">Teaser</div>',
        '<span style="opacity:0">Teaser</span><span style="visibility:hidden">Teaser</span>',
        '<div style="font-size:1px;color:#fff"><b>Teaser</b></div>',
        "<style>/* a */ .a, span.pre {display:none!important}</style><span class=pre>Teaser</span>",
        "<div>" + "&#847;&zwnj;&nbsp;&#8199;&#65279;&shy;&#10240;" * 90 + "</div>",
        "<title>Title</title><!--[if mso]>Outlook<![endif]--><script>code</script>",
        "<style>@media (max-width:600px) {.text {display:none}}</style>",
        '<table><tr><td style="font-size:0">',
        "<html><body></body></html>",
        pytest.param(f'<img src="data:image/png;base64,{"A" * 2_500_000}">', id="inline picture"),
        pytest.param("<div><font>" * 300, id="unclosed tags"),
        pytest.param("<b>" * 20_000 + "</i>" * 20_000, id="stray end tags"),
    ],
)
def test_only_what_shows_is_read(before):
    assert page(f"{before}<p class=text>The shop opens.</p>") == "The shop opens."


def test_tables_are_read_cell_by_cell():
    columns = "<td><p>Coats</p><p>are here</p></td><td><p>Hats</p><p>are gone</p></td>"
    html = f"<table><tr>{columns}</tr><tr><td>Total</td><td>€40</td></tr></table>"
    assert page(html) == "Coats. are here. Hats. are gone. Total €40."


def test_quotations_are_told_from_indented_text():
    html = (
        "<div>Meet on 12.1.2027 at 14:00:</div><blockquote style='margin:40px'>Room 4</blockquote>"
        "<div>On 31 Dec 2026 at 09:15, Sam wrote:</div><blockquote type=cite>Chairs?</blockquote>"
        "<div>Two.</div><blockquote type=cite>Bye.</blockquote><div>-- <br>Nora</div>"
    )
    said = "Meet on 12.1.2027 at 14:00: Room 4. Quote: Chairs? Answer: Two."
    assert page(html, subject="Re: x") == said


def test_the_charset_may_be_given_in_the_page():
    part = "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
    assert heard(**parts("mixed", f"{part}<meta charset=3Diso-8859-15>=A440.")) == "€40."


@pytest.mark.parametrize(
    ("image", "count"),
    [
        ('src="cid:a%40b"', 1),
        ('src="cid:a@b" width=640 height=80', 1),
        ('src="cid:a@b" style="width:150px;height:50px"', 0),
        ('src="cid:a@b" alt="Company logo"', 0),
    ],
)
def test_a_picture_counts_unless_it_is_decoration(image, count):
    others = '<img src="https://example.com/t.gif"><img src="https://example.com/t" width=1>'
    html = f"Content-Type: text/html\n\nLook.<img {image}>{others}"
    png = "Content-Type: image/png\nContent-ID: <a@b>\nContent-Disposition: attachment\n\nx"
    letter = read(**parts("related", html, png))
    assert (letter.pieces, letter.pictures, letter.attachments) == (["Look."], count, [])


def test_a_page_of_pictures_is_read_by_their_descriptions():
    letter = read('<img src="https://example.com/a" width=600 alt="Half price">', kind="text/html")
    assert (letter.pieces, letter.pictures) == (["Half price."], 1)


def test_plain_text_stands_in_for_empty_html():
    assert heard(**parts("alternative", "\nHello.", "Content-Type: text/html\n\n<p>")) == "Hello."


def test_plain_text_with_much_more_than_the_html_can_be_asked_for():
    plain = "Your train leaves at nine from platform four, so be early."
    both = parts("alternative", f"\n{plain}", "Content-Type: text/html\n\nSee online.")
    assert read(**both).left_out
    assert heard(**both, whole=True) == f"See online. {plain}"
