"""Real people's wording from the train parts of MASSIVE and CLINC150, relabelled with mail acts."""

import json
import re
import tomllib
from collections import defaultdict
from pathlib import Path

from uptake.agents.grammar.matcher import Matcher
from uptake.agents.text import spoken
from uptake.mail.simulation.wording import form_of, massive

_SLOT = re.compile(r"\[(\w+) : ([^\]]*)\]")
_TOPICS = ("event_name", "list_name", "news_topic", "food_type", "place_name", "definition_word")


class Sources:
    """A language's real requests.

    `rows` has (text, act). `names` and `topics` are what the annotated slots held.
    """

    def __init__(self, data: Path, language: str, locale: str, matcher: Matcher) -> None:
        labels = tomllib.loads(Path(__file__).with_name("labels.toml").read_text("utf-8"))
        self._rules, self._matcher = labels[language], matcher
        self.off_topic_copies: float = labels["off_topic_copies"].get(language, 1.0)
        train = massive(data, locale, "train")
        intents = [(row["utt"], row["intent"]) for row in train]
        if language == "en":
            clinc = json.loads((data / "clinc150" / "data.json").read_text("utf-8"))
            intents += map(tuple, clinc["train"] + clinc["oos_train"])
        acts = ((spoken(text), self._act(text, intent)) for text, intent in intents)
        self.rows = list(dict.fromkeys((text, act) for text, act in acts if text and act))
        slots = defaultdict(list)
        for row in train:
            for kind, said in _SLOT.findall(row["annot_utt"]):
                slots[kind].append(spoken(said))
        commands = matcher.commands
        self.names = [
            name
            for name in dict.fromkeys(slots["person"] + slots["relation"] + slots["artist_name"])
            if form_of(name, commands) == "plain" and commands.stop_words.isdisjoint(name.split())
        ]
        self.topics = list(dict.fromkeys(topic for kind in _TOPICS for topic in slots[kind]))

    def _act(self, text: str, intent: str) -> str:
        if intent in self._rules:
            return next(act for pattern, act in self._rules[intent] if re.search(pattern, text))
        # "Stop" and "next" were said to a music player, but here they would mean the mail.
        reading = self._matcher.read(text)
        return "" if reading.act and not reading.slots else "out_of_scope"
