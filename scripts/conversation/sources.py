"""The rules that relabel the public corpora with the conversation acts, and the lone requests."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from uptake.agents.text import spoken

HERE = Path(__file__).parent


class Mapping:
    """The ordered rules of one file in mappings/."""

    def __init__(self, name: str) -> None:
        spec = tomllib.loads((HERE / "mappings" / f"{name}.toml").read_text("utf-8"))
        skip = spec.get("skip", "")
        self._rules = [
            (
                re.compile(rule.get("label", ".*")),
                re.compile(f"{skip}({rule.get('text', '.*')})"),
                re.compile(rule.get("after", ".*")),
                rule["act"],
            )
            for rule in spec["rule"]
        ]

    def act(self, label: str, text: str, after: str = "") -> str:
        """Give the act, or "" to leave the utterance out."""
        words = spoken(text)
        for labels, texts, previous, act in self._rules:
            if labels.fullmatch(label) and previous.fullmatch(after) and texts.fullmatch(words):
                return act
        return ""


def requests(data: Path, split: str) -> dict[str, list[str]]:
    """Gather the distinct utterances of CLINC150, MASSIVE and MultiDoGO, by act."""
    mapping, pools = Mapping("intents"), defaultdict(list)
    for text, intent in dict(_intents(data, split)).items():
        if spoken(text) and (act := mapping.act(intent, text)):
            pools[act].append(text)
    return pools


def foreign_requests(data: Path) -> list[str]:
    """Gather MASSIVE's short Finnish and Swedish training utterances."""
    files = (data / "massive" / f"{locale}.jsonl" for locale in ("fi-FI", "sv-SE"))
    rows = (json.loads(line) for file in files for line in file.read_text("utf-8").splitlines())
    return [row["utt"] for row in rows if row["partition"] == "train" and len(row["utt"]) < 30]


def _intents(data: Path, split: str) -> Iterator[tuple[str, str]]:
    partition = "train" if split == "train" else "dev"
    for path in sorted((data / "multidogo").glob(f"*/{partition}.tsv")):
        for line in path.read_text("utf-8").splitlines()[1:]:
            # Much of MultiDoGO is one scripted request, so only its short turns are used.
            if len(cells := line.split("\t")) == 6 and len(cells[3].split()) <= 6:
                yield cells[3], cells[5]
    for line in (data / "massive" / "en-US.jsonl").read_text("utf-8").splitlines():
        if (row := json.loads(line))["partition"] == partition:
            yield row["utt"], row["intent"]
    clinc = json.loads((data / "clinc150" / "data.json").read_text("utf-8"))
    yield from map(tuple, clinc[split] + clinc[f"oos_{split}"])
