"""Take the quoted history and the signature out of a message.

It goes by layout, so that it works on a client's wording in any language, and keeps answers that
stand between or below quotations.
"""

import re

from uptake.grammars.language import Language

_FIELD = re.compile(r"\*?(\w[\w -]{0,19}?) ?:\*?(?:\s|$)")
_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_DATE = re.compile(r"\d[:.]\d\d\b|\b(19|20)\d\d\b")
_RULED_TITLE = re.compile(r"-{2,} ?\w[^-]{3,40}-{2,}|[_-]{20,}")
_LAST_LATIN = "\u036f"
_SIGNATURE_LINES, _SIGNATURE_WORDS = 6, 7


def html_as_text(html: str) -> str:
    """Lay HTML out as plain text, in which a quoted message is a line with ">"."""
    from inscriptis.html_engine import Inscriptis
    from lxml import etree
    from lxml import html as trees

    tree = etree.fromstring(html.encode(), trees.HTMLParser(encoding="utf-8"))
    if tree is None:
        return ""
    for quote in tree.xpath("//blockquote[not(ancestor::blockquote)]")[:200]:
        before = "".join(quote.xpath("preceding::text()[normalize-space()][position() < 6]"))
        marked = quote.get("type") == "cite" or "_quote" in quote.get("class", "")
        if marked or _attributes(before.strip()):
            quote.clear(keep_tail=True)
            quote.text = ">"
    text: str = Inscriptis(tree).get_text()
    return text


def own_words(text: str, language: Language, forwarded: bool = False) -> str:
    """Keep what the sender wrote. In a forwarded message, that includes what was passed on."""
    lines = [line.strip() for line in text.splitlines()]
    if forwarded:
        lines = [line.lstrip("> ") for line in lines]
        return "\n".join(line for line in lines if not _is_known_field(line, language))
    lines = _without_quotes(lines[: _history_start(lines, language)], language)
    return "\n".join(lines[: _signature_start(lines, language)])


def _history_start(lines: list[str], language: Language) -> int:
    """Find a copied block of headers, below which is an earlier message."""
    for place, line in enumerate(lines):
        if not _FIELD.match(line):
            continue
        fields = [each for each in lines[place : place + 6] if _FIELD.match(each)]
        above = next((n for n in range(place - 1, max(place - 4, -1), -1) if lines[n]), place)
        if _RULED_TITLE.fullmatch(lines[above]) and len(fields) > 1 and _ADDRESS.search(line):
            return above
        if _is_header_block(fields, language):
            return above if _RULED_TITLE.fullmatch(lines[above]) else place
    return len(lines)


def _is_header_block(fields: list[str], language: Language) -> bool:
    if len(fields) < 3:
        return False
    if all(field[0] > _LAST_LATIN for field in fields):  # no list of ours has these names
        return any(map(_DATE.search, fields))
    # A ticket has "From:", "To:" and "Date:" too, so an address or a subject is required.
    known = [field for field in fields if _is_known_field(field, language)]
    mail_like = any(
        _ADDRESS.search(field) or language.subject_field.match(field) for field in known
    )
    return len(known) >= 3 and known[0] is fields[0] and mail_like


def _without_quotes(lines: list[str], language: Language) -> list[str]:
    kept: list[str] = []
    quoting = False
    for line in lines:
        if not line.startswith(">"):
            kept.append(line)
            quoting = quoting and not line
        elif not quoting:
            while kept and not kept[-1]:
                kept.pop()
            del kept[len(kept) - _attribution(kept[-2:], language) :]
            kept.append("")
            quoting = True
    return kept


def _attribution(last: list[str], language: Language) -> int:
    """Count the lines of "On Monday, Anna wrote:", which a client may have wrapped."""
    if not last or not (_attributes(" ".join(last)) or language.wrote.search(last[-1])):
        return 0
    if not (_attributes(last[-1]) or language.wrote.search(last[-1]) or len(last[0]) > 50):
        return 0
    wrapped = len(last) == 2 and _DATE.search(last[0]) and not _DATE.search(last[1])
    return 2 if wrapped and (len(last[0]) > 50 or last[0].endswith("<")) else 1


def _signature_start(lines: list[str], language: Language) -> int:
    """Find "--", a phone's footer, or a closing with only a name and a few details below it."""
    filled = [place for place, line in enumerate(lines) if line]
    for number, place in enumerate(filled[1:], 1):
        below = [lines[later] for later in filled[number + 1 : number + 2 + _SIGNATURE_LINES]]
        if lines[place] == "--" or (
            language.closing.fullmatch(lines[place])
            and len(below) <= _SIGNATURE_LINES
            and all(map(_is_detail, below))
        ):
            return place
    return len(lines)


def _is_detail(line: str) -> bool:
    words = line.split()
    sentence = line.endswith(("?", "!")) or (line.endswith(".") and len(words) > 3)
    return len(words) <= _SIGNATURE_WORDS and not sentence and not re.match(r"P\.? ?S\b", line)


def _is_known_field(line: str, language: Language) -> bool:
    field = _FIELD.match(line)
    return bool(field and field[1].lower() in language.header_names)


def _attributes(text: str) -> bool:
    return text.endswith(":") and bool(_DATE.search(text) or _ADDRESS.search(text))
