"""Turn HTML into the text that a mail program shows, in reading order.

It works on lxml's parsing events and builds no tree, so no depth of unclosed tags loses text.
Tables are read cell by cell, since in mail most of them are only layout.
"""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from msgspec import Struct

_UNSHOWN = {"script", "style", "template", "title", "xml"}
_PARAGRAPHS = {"blockquote", "dl", "hr", "li", "ol", "p", "pre", "table", "tr", "ul"}
_PARAGRAPHS |= {"caption", "figcaption", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = {"address", "article", "aside", "body", "center", "dd", "div", "dt", "footer", "form"}
_BLOCKS |= {"fieldset", "figure", "header", "main", "nav", "option", "section", "summary"}
_CELLS = {"td", "th"}

_RULE_PART = re.compile(r"([^{}]*+)([{}]|\Z)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_SELECTOR = re.compile(r"\w*[.#][\w-]+")
_ZERO = re.compile(r"(?:0++\.?+0*+|\.0++)(?:[a-z]*+|%)")
_TINY = re.compile(rf"{_ZERO.pattern}|1p[xt]")
_PIXELS = re.compile(r"(\d{1,5})(?:\.\d+)?(?:px)?")
DECORATION = re.compile(r"(?<![a-z])(?:logo|icon|spacer|signature)", re.IGNORECASE)

_SMALLEST_PICTURE, _WIDE_PICTURE = 120, 400  # pixels
_DEEPEST_QUOTE, _DEEPEST_TAG = 8, 2000
_CHUNK = 2**13


class Page(Struct, frozen=True):
    """What HTML shows.

    In `text`, each line of a quoted message begins with ">". `pictures` has the address of each
    picture that is content, and `sources` that of every image.
    """

    text: str
    pictures: set[str]
    sources: set[str]


class _Context(Struct, frozen=True, gc=False):
    """What an element passes on to those inside it. They can undo only `tiny` and `invisible`."""

    hidden: bool = False
    tiny: bool = False
    invisible: bool = False
    preformatted: bool = False
    quotes: int = 0


def render(html: str) -> Page:
    """Lay a page out as text."""
    from lxml import etree

    layout = _Layout()
    parser = etree.HTMLParser(target=layout, encoding="utf-8", huge_tree=True)
    parser.feed(b"<html>")
    for chunk in _chunks(html.replace("\0", "").encode(errors="replace")):
        # libxml2 looks through all the open tags at each end tag, so it mustn't keep too many.
        if len(layout.open) > _DEEPEST_TAG:
            parser.close()
        parser.feed(chunk)
    parser.close()
    return Page("\n".join(layout.lines).strip("\n"), layout.pictures, layout.sources)


def _chunks(html: bytes) -> Iterator[bytes]:
    start = 0
    while (end := html.find(b"<", start + _CHUNK)) > 0:
        yield html[start:end]
        start = end
    yield html[start:]


class _Layout:
    """The receiver of the parser's events, which gathers lines of text."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.pictures: set[str] = set()
        self.sources: set[str] = set()
        self.open = [_Context()]
        self._line: list[str] = []
        self._last = ""
        self._sheet: list[str] | None = None
        self._displayed: dict[str, bool] = {}
        self._compact = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        style = _declarations(attributes.get("style", ""))
        context = self.open[-1]
        if attributes or tag in _UNSHOWN or tag in ("blockquote", "pre", "table"):
            context = self._inside(tag, attributes, style)
        if tag == "p":  # Outlook makes a paragraph of each line
            self._compact = "Mso" in attributes.get("class", "") or _is_zero(style.get("margin"))
        if not context.hidden:
            self._separate(tag)
        self.open.append(context)
        if tag == "style":
            self._sheet = []
        elif tag == "img":
            self._image(attributes, style)
        elif tag == "br" and not context.hidden:
            self._end_line(even_empty=True)

    def end(self, tag: str) -> None:
        if self._sheet is not None:
            self._displayed.update(_display_rules("".join(self._sheet)))
            self._sheet = None
        if not self.open[-1].hidden:
            self._separate(tag)
        if len(self.open) > 1:
            self.open.pop()

    def data(self, text: str) -> None:
        context = self.open[-1]
        if self._sheet is not None:
            self._sheet.append(text)
        elif not (context.hidden or context.invisible or (context.tiny and text.strip())):
            first, *others = text.split("\n") if context.preformatted else [text]
            self._line.append(first)
            for line in others:
                self._end_line(even_empty=True)
                self._line.append(line)

    def close(self) -> None:
        self._end_line()
        del self.open[1:]

    def _inside(self, tag: str, attributes: Mapping[str, str], style: dict[str, str]) -> _Context:
        outer = self.open[-1]
        size, visibility = style.get("font-size"), style.get("visibility")
        # A tiny font also closes the gaps between columns, whose text is then sized again.
        resized = tag in ("font", "table") or "class" in attributes or "font" in style
        quoted = tag == "blockquote" and self._is_quotation(attributes)
        return _Context(
            outer.hidden or tag in _UNSHOWN or self._is_hidden(tag, attributes, style),
            bool(_TINY.fullmatch(size)) if size else outer.tiny and not resized,
            visibility == "hidden" if visibility else outer.invisible,
            outer.preformatted or tag == "pre" or style.get("white-space", "").startswith("pre"),
            min(outer.quotes + quoted, _DEEPEST_QUOTE),
        )

    def _is_hidden(self, tag: str, attributes: Mapping[str, str], style: dict[str, str]) -> bool:
        flat = _is_zero(style.get("max-height")) or _is_zero(style.get("height"))
        if _is_zero(style.get("opacity")) or (flat and style.get("overflow") == "hidden"):
            return True
        if "display" in style:
            return style["display"] == "none"
        names = [f".{name}" for name in attributes.get("class", "").split()]
        names.append("#" + attributes.get("id", ""))
        rules = {self._displayed.get(prefix + name) for name in names for prefix in ("", tag)}
        return "hidden" in attributes or (False in rules and True not in rules)

    def _is_quotation(self, attributes: Mapping[str, str]) -> bool:
        """Tell a quoted message from a paragraph that is only indented."""
        self._end_line()
        marked = attributes.get("type") == "cite" or "_quote" in attributes.get("class", "")
        return marked or (
            self._last.endswith(":") and bool(re.search(r"@|\d\d", self._last[-200:]))
        )

    def _image(self, attributes: Mapping[str, str], style: dict[str, str]) -> None:
        source, label = attributes.get("src", "").strip(), attributes.get("alt", "")
        source = unquote(source) if source.startswith("cid:") else source
        self.sources.add(source)
        lengths = (style.get(side) or attributes.get(side, "") for side in ("width", "height"))
        sides = [int(found[1]) for length in lengths if (found := _PIXELS.fullmatch(length))]
        carried = source.startswith(("cid:", "data:"))
        names = f"{label} {attributes.get('class', '')} {'' if carried else source}"
        if self.open[-1].hidden or DECORATION.search(names):
            return
        if sides:
            content = min(sides) >= _SMALLEST_PICTURE or (carried and max(sides) >= _WIDE_PICTURE)
        else:  # a fetched image with no size and no description is as a rule a tracker
            content = carried or bool(label.strip())
        if content:
            self.pictures.add(source)
            if " " in label.strip():  # one word is a file's name, or "image"
                self._end_line()
                self._line.append(label)
                self._end_line()

    def _separate(self, tag: str) -> None:
        if tag in _CELLS:
            self._line.append(" ")
        elif tag in _BLOCKS or (tag == "p" and self._compact):
            self._end_line()
        elif tag in _PARAGRAPHS:
            self._end_line()
            if self.lines and self.lines[-1]:
                self.lines.append("")

    def _end_line(self, even_empty: bool = False) -> None:
        raw = "".join(self._line)
        self._line.clear()
        if text := " ".join(raw.split()):
            self._last = text
            space = " " * (text == "--" and raw[-1].isspace())  # this space marks a signature
            self.lines.append(f"{'> ' * self.open[-1].quotes}{text}{space}")
        elif even_empty or "\xa0" in raw:
            self.lines.append("")


def _declarations(style: str) -> dict[str, str]:
    pairs = (each.partition(":") for each in style.lower().split(";") if each)
    return {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs}


def _is_zero(length: str | None) -> bool:
    return bool(length and _ZERO.fullmatch(length))


def _display_rules(sheet: str) -> Iterator[tuple[str, bool]]:
    """Yield each class or id that a style sheet shows or hides on screens of every size."""
    depth, selectors = 0, ""
    for text, brace in _RULE_PART.findall(_COMMENT.sub("", sheet)):
        if brace == "{":
            depth += 1
            selectors = text.rpartition(";")[2] if depth == 1 else ""
        elif brace:
            if "display" in text and (display := _declarations(text).get("display")):
                names = filter(_SELECTOR.fullmatch, map(str.strip, selectors.split(",")))
                yield from ((name, display != "none") for name in names)
            depth, selectors = max(depth - 1, 0), ""
