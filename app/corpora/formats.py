"""The transcript formats. Each turns lines of text into numbered records of named fields."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from uptake.bus.errors import InputError

Line = tuple[int, str]
Record = tuple[int, dict[str, Any]]

_SEPARATORS = "\t;,|"
_TITLE_ROWS = 20
_QUOTED = re.compile('"(?:[^"]|"")*"')
# One word, or a second that is capitalised or a number, so that "the thing is: no" stays whole.
_NAMED = re.compile(
    r"([^\W\d][\w.'-]*(?: [A-Z\u00c0-\u00de\d][\w.'-]*)?) ?:(?:\s+|(?=[^\W\d]))(.*)"
)


class LineError(InputError):
    """A fault at a numbered line. The reader adds the file's name."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def records(lines: Iterable[str], suffix: str, act_column: int = 1) -> Iterator[Record]:
    """Pick the format by the file's suffix, or else by its first line, and read it lazily."""
    numbered = itertools.dropwhile(lambda line: not line[1].strip(), enumerate(lines, 1))
    if (first := next(numbered, None)) is None:
        return iter(())
    start, rest = first[1].strip(), itertools.chain([first], numbered)
    if suffix in (".csv", ".tsv"):
        return _table(rest)
    filled = (line for line in rest if line[1].strip())
    if suffix in (".jsonl", ".ndjson", ".json") or start.startswith("{"):
        return _json_lines(filled)
    if _names_columns(_header(start)):
        return _table(rest)
    if start.count("|") >= 2:
        return _pipes(filled, start.count("|") + 1, act_column)
    return _plain(filled)


def _json_lines(lines: Iterable[Line]) -> Iterator[Record]:
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    for number, line in lines:
        try:
            fields = decode(line)
        except (ValueError, RecursionError) as error:
            raise LineError(number, f"expected one JSON object on the line ({error})") from None
        yield number, {name.strip().lower(): value for name, value in fields.items()}


def _pipes(lines: Iterable[Line], width: int, act_column: int) -> Iterator[Record]:
    for number, line in lines:
        if not line.replace("|", "").strip():
            continue
        cells = list(map(_unquoted, line.split("|")))
        if len(cells) != width:
            raise LineError(
                number, f"expected speaker|text|act in {width} fields, but found {len(cells)}"
            )
        if not 1 <= act_column <= width - 2:
            raise LineError(number, f"there is no act column {act_column}, only {width - 2}")
        yield number, {"speaker": cells[0], "text": cells[1], "act": cells[1 + act_column]}


def _plain(lines: Iterable[Line]) -> Iterator[Record]:
    for number, line in lines:
        # A title or another separator hid the real format, and tagging whole rows would be wrong.
        header = _header(line) if len(line) < 200 and "text" in line.lower() else None
        if line.count("|") >= 2 or line.strip().count("\t") >= 2 or _names_columns(header):
            raise LineError(
                number,
                "this looks like a table, but the file doesn't start as one; "
                "make its first line a header such as: speaker,text,act",
            )
        if ":" in line and (named := _NAMED.fullmatch(line.strip())):
            yield number, {"speaker": named[1], "text": named[2]}
        else:
            yield number, {"text": line}


def _names_columns(header: tuple[str, list[str]] | None) -> bool:
    return bool(header and {"act", "speaker", "dialogue"} & set(header[1]))


def _header(line: str) -> tuple[str, list[str]] | None:
    """Find the separator under which this line names a text column."""
    for separator in _SEPARATORS:
        names = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
        if "text" in names:
            return separator if len(names) > 1 else ",", names
    return None


def _table(lines: Iterator[Line]) -> Iterator[Record]:
    headers = ((number, _header(line)) for number, line in itertools.islice(lines, _TITLE_ROWS))
    top, header = next((each for each in headers if each[1]), (1, None))
    if not header:
        raise LineError(1, "no header names a 'text' column; add one such as: speaker,text,act")
    separator, names = header
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise LineError(top, f"the column {twice!r} is there twice")
    rows = (
        _quoted_rows(lines, separator, top) if separator in ",;" else _bare_rows(lines, separator)
    )
    for number, cells in rows:
        if any(cell.strip() for cell in cells[len(names) :]):
            remedy = "put double quotes around" if separator in ",;" else "remove it from"
            raise LineError(
                number,
                f"{len(cells)} fields under a header of {len(names)}, separated by {separator!r}; "
                f"{remedy} any text that contains one",
            )
        fields = {name: cell.strip() for name, cell in zip(names, cells, strict=False)}
        if any(fields.values()) and [cell.lower() for cell in fields.values()] != names:
            yield number, fields


def _quoted_rows(
    lines: Iterator[Line], separator: str, top: int
) -> Iterator[tuple[int, list[str]]]:
    text = (line for _, line in lines)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    number = top + 1
    try:
        for cells in reader:
            yield number, cells
            number = top + reader.line_num + 1
    except csv.Error as error:
        raise LineError(number, f"{error}; check the double quotes") from None


def _bare_rows(lines: Iterator[Line], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Split at tabs or bars. Scripts quote nothing there, and spreadsheets quote whole cells."""
    for number, line in lines:
        yield number, list(map(_unquoted, line.split(separator)))


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell
