"""The simulated user's words: a language's user.toml, and real people's where they are at hand."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random
from typing import Any

import msgspec
from hassil.expression import ListReference
from msgspec import Struct

from uptake.agents.text import spoken
from uptake.bus.errors import InputError
from uptake.grammars import files
from uptake.grammars.commands import Commands
from uptake.grammars.language import Language
from uptake.grammars.sampling import parsed, sample

ACTS = {
    **dict.fromkeys(("check_mail", "find_sender"), "query"),
    **dict.fromkeys(("find_topic", "count_sender", "count_date", "list"), "find"),
    **dict.fromkeys(("read_sender", "read_topic", "read_position", "read_it"), "read"),
    **{
        move: move
        for move in ("next", "previous", "details", "undo", "compose", "cancel", "goodbye")
    },
    **dict.fromkeys(("delete_it", "delete_topic"), "delete"),
    **dict.fromkeys(("mark_unread", "mark_read"), "mark"),
    **dict.fromkeys(("reply_it", "reply_sender"), "reply"),
    **dict.fromkeys(("name", "recipient", "choose_topic", "flag_unread", "flag_read"), "inform"),
    **dict.fromkeys(("yes", "plain_yes", "yes_and_next"), "accept"),
    **dict.fromkeys(("no", "refuse_delete", "refuse_send"), "reject"),
    "forward_it": "forward",
    "end": "end_dictation",
    "redo": "correct",
    "send": "send",
    "nod": "backchannel",
}
"""The user's moves, each with its true act."""

_REAL_SHARE = 0.3
_SLOT = re.compile(r"\[(\w+) : ([^\]]*)\]")


class Real(Struct, frozen=True, forbid_unknown_fields=True):
    """A rule that says which real utterances of an intent may be used to word a move."""

    move: str
    intent: str
    like: str = ""
    unlike: str = "$^"


class Habits(Struct, frozen=True, forbid_unknown_fields=True):
    """The simulated user's ways of speaking in one language, from its user.toml."""

    hesitations: list[str]
    repairs: list[str]
    ordinals: list[str]
    noise_words: list[str]
    negations: list[str]
    bodies: list[str]
    dates: dict[str, str]
    moves: dict[str, list[str]]
    massive: str = ""
    real: list[Real] = []

    @classmethod
    def load(cls, language: str | Path) -> "Habits":
        """Read a language's file."""
        path = files.language(language) / "user.toml"
        habits = files.read(path, cls)
        if missing := [move for move in ACTS if not habits.moves.get(move)]:
            raise InputError(f"{path}: these moves have no wording: {', '.join(missing)}")
        return habits


class Wording:
    """Puts the simulated user's moves into words.

    In a template, {name} is a fact, and {genitive:name} is that fact in a form.
    """

    def __init__(
        self, habits: Habits, language: Language, real: Mapping[str, list[str]] | None = None
    ) -> None:
        self.habits, self._language, self.real = habits, language, real or {}

    def say(self, move: str, facts: Mapping[str, str], rng: Random) -> str:
        """Word a move, as a plain speech recogniser would write it."""

        def fill(slot: ListReference) -> str:
            form = slot.list_name if slot.list_name != slot.slot_name else "plain"
            return self._language.inflect(facts[slot.slot_name], form)

        real = move in self.real and rng.random() < _REAL_SHARE
        template = rng.choice((self.real if real else self.habits.moves)[move])
        return spoken(sample(parsed(template), rng, fill))


def real_wording(data: Path, habits: Habits, commands: Commands) -> dict[str, list[str]]:
    """Make templates of MASSIVE's dev part and CLINC150's val part, which no model trains on."""
    templates = defaultdict(list)
    for intent, annotated in _development(data, habits.massive):
        slots = _SLOT.findall(annotated)
        if [kind for kind, _ in slots] not in ([], ["person"], ["relation"]):
            continue
        for rule in (rule for rule in habits.real if rule.intent == intent):
            before, *after = map(spoken, _SLOT.split(annotated)[::3])
            fact = "recipient" if rule.move == "compose" else "name"
            slot = [f"{{{form_of(said, commands)}:{fact}}}" for _, said in slots]
            template = " ".join([before, *slot, *after]).strip()
            fits = re.search(rule.like, template) and not re.search(rule.unlike, template)
            if fits and bool(slots) == any("{" in own for own in habits.moves[rule.move]):
                templates[rule.move].append(template)
    return dict(templates)


def form_of(name: str, commands: Commands) -> str:
    """Tell an inflected name's form by its ending."""
    endings = (shape for shape in commands.wildcards.values() if shape.ending)
    return next((s.form for s in endings if re.search(f"({s.ending})$", name)), "plain")


def massive(data: Path, locale: str, partition: str) -> list[dict[str, Any]]:
    """Read one part of MASSIVE."""
    path = data / "massive" / f"{locale}.jsonl"
    try:
        rows = msgspec.json.Decoder(dict[str, Any]).decode_lines(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"can't read {path}: {error}; docs/models.md says where it is from"
        ) from None
    return [row for row in rows if row["partition"] == partition]


def _development(data: Path, locale: str) -> Iterator[tuple[str, str]]:
    yield from ((row["intent"], row["annot_utt"]) for row in massive(data, locale, "dev"))
    if locale.startswith("en") and (clinc := data / "clinc150" / "data.json").is_file():
        yield from (
            (intent, text) for text, intent in msgspec.json.decode(clinc.read_bytes())["val"]
        )
