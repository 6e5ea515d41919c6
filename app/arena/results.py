"""What an arena found: results.json, from which the tables and the report are made."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from uptake.bus.errors import InputError

FORMAT = 1


class Row(Struct, frozen=True):
    """One line-up, on one input, at one deadline. An entrant alone also has a row with none.

    `policy` is None for an entrant alone. `behind` is its accuracy less that of the best row at
    that deadline, and `p_value` is from a paired bootstrap. Times are of the answers given.
    """

    name: str
    policy: str | None
    input: str
    deadline_ms: float | None
    n: int
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    macro_f1: float
    macro_f1_low: float
    macro_f1_high: float
    ece: float | None
    on_time: float
    p50_ms: float | None
    p90_ms: float | None
    p99_ms: float | None
    max_ms: float | None
    cpu_ms: float
    memory_mb: float
    training_s: float | None
    behind: float | None = None
    p_value: float | None = None


class Entry(Struct, frozen=True):
    """An entrant alone, given ample time, on the first input.

    `adds` is what the pool of all entrants loses without it, with its interval. `reliability` has
    (confidence, accuracy, count) for each bin, and `confusions` (true act, answer, count).
    """

    name: str
    source: str
    problem: str | None
    adds: tuple[float, float, float] | None
    latency_quantiles: list[tuple[float, float]]
    reliability: list[tuple[float, float, int]]
    confusions: list[tuple[str, str, int]]
    folds: list[float]


class Pick(Struct, frozen=True):
    """The line-up to use at a deadline: the cheapest that isn't clearly behind the best."""

    deadline_ms: float
    name: str
    policy: str | None
    agents: list[str]
    accuracy: float
    best: str


class Dispute(Struct, frozen=True):
    """An utterance on which the entrants disagree."""

    before: str
    text: str
    act: str
    answers: dict[str, str]
    right: tuple[str, ...]


class Results(Struct, frozen=True, kw_only=True):
    """`rates` has the highest requests a second at the longest deadline, after a load run."""

    format: int = FORMAT
    corpus: str
    generated: bool
    utterances: int
    dialogues: int
    seed: int
    date: str
    versions: dict[str, str]
    hardware: str
    model: str
    picks: list[Pick]
    rows: list[Row]
    entrants: list[Entry]
    rates: dict[str, float]
    disputed: int
    disputes: list[Dispute]

    @classmethod
    def load(cls, path: str | Path) -> "Results":
        """Read results.json."""
        try:
            data = Path(path).read_bytes()
            version = msgspec.json.decode(data, type=dict[str, Any]).get("format")
            if isinstance(version, int) and version > FORMAT:
                raise ValueError(f"it has format {version}, and this Uptake reads up to {FORMAT}")
            return msgspec.json.decode(data, type=cls)
        except (OSError, ValueError) as error:
            raise InputError(f"can't read the arena results {path}: {error}") from None

    def as_csv(self) -> bytes:
        """Write the rows, each with what is needed to repeat it."""
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        about = self.corpus, self.seed, versions, self.hardware
        headers = (*Row.__struct_fields__, "corpus", "seed", "versions", "hardware")
        return spreadsheet(headers, ((*msgspec.structs.astuple(row), *about) for row in self.rows))


def spreadsheet(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Write CSV in which no text can be taken for a formula."""

    def inert(cell: object) -> object:
        live = isinstance(cell, str) and cell.lstrip()[:1] in ("=", "+", "-", "@")
        return f"'{cell}" if live else round(cell, 5) if isinstance(cell, float) else cell

    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        map(inert, row) for row in (headers, *rows)
    )
    return text.getvalue().encode()
