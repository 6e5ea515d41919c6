"""Features of what came after an utterance. Only the offline tagger may read them."""

from collections.abc import Sequence

from uptake.agents import text
from uptake.agents.features.lexical import CONTEXT, LexicalFeatures
from uptake.bus.values import Utterance


def following(features: LexicalFeatures, dialogue: Sequence[Utterance], place: int) -> Utterance:
    """Describe an utterance from both sides, in a dialogue that has been tagged live."""
    utterance, later = dialogue[place], dialogue[place + 1 : place + 3]
    history = tuple(dialogue[max(place - CONTEXT, 0) : place])
    acts = [*(turn.act for turn in later), "none", "none"]
    ahead = [f"live={utterance.act}", f"next={acts[0]}", f"next2={acts[1]}"]
    if later:
        same = utterance.speaker and utterance.speaker == later[0].speaker
        ahead.append(f"next_change={'no' if same else 'yes'}")
        ahead.append(f"next_first={''.join(text.words(later[0].text)[:1])}")
    return Utterance(
        utterance.text, features=(*features.extract(utterance.text, utterance, history), *ahead)
    )
