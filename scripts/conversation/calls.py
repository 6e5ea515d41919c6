"""Generate short calls between a voice agent and a caller, for what the corpora lack."""

from msgspec.structs import replace

from scripts.conversation.prompts import Prompt, Prompts
from scripts.conversation.replies import Replies
from scripts.conversation.texts import Texts
from scripts.conversation.turns import ANY_ACT, relabelled, rewritten, texts_of, written
from uptake.bus.values import Utterance


class Calls:
    """Makes calls. patterns.toml says how often each kind of prompt and reply comes."""

    def __init__(self, texts: Texts, borrowed: dict[str, list[str]]) -> None:
        self._texts, self._rng = texts, texts.rng
        self._prompts, self._replies = Prompts(texts, borrowed), Replies(texts)

    def make(self) -> list[Utterance]:
        """Make one call. It ends where the caller's reply is unfinished or interim."""
        rng, turns = self._rng, []
        system_bare, user_bare = rng.random() < 0.25, rng.random() < 0.55
        for exchange in range(rng.choice((1, 1, 2, 3, 4, 6))):
            alone = rng.random() < (0.03 if exchange else 0.25)
            kind = "nothing" if alone else self._draw(self._texts.patterns["prompts"])
            prompt = Prompt([], []) if alone else self._prompts.make(kind)
            turns += [written(each, system_bare, rng) for each in prompt.turns]
            if turns and alone:  # the agent hasn't replied, and so the caller's next words ask more
                kind = "again"
            if prompt.turns and rng.random() < 0.06:  # what was asked still stands after a noise
                noise = self._replies.make(rng.choice(("filler", "marker", "echo")), kind, prompt)
                turns.append(noise)
            turns.append(reply := self._reply(kind, prompt, user_bare))
            if reply.interim or (reply.turn_labels and reply.turn_labels.finished is False):
                break
        return turns

    def _reply(self, prompt_kind: str, prompt: Prompt, bare: bool) -> Utterance:
        rng, follows = self._rng, self._texts.patterns["follows"]
        kind = self._draw(follows[prompt_kind] | (follows["anything"] if prompt.turns else {}))
        reply = self._replies.make(kind, prompt_kind, prompt)
        if kind != "marker":
            reply = written(reply, bare and bool(reply.text.isascii()), rng)
        if kind != "echo" and prompt.turns:
            reply = replace(reply, system_speaking=rng.random() < 0.35)
        if kind != "marker" and rng.random() < 0.02:
            first, *rest = texts_of(reply)
            reply = rewritten(reply, [f"{self._texts.marker()} {first}", *rest])
        nod = reply.act == "backchannel" and len(words := reply.text.split()) > 1
        if nod and rng.random() < 0.2:  # the start of a nod is given time to grow
            start = " ".join(words[: rng.randrange(1, len(words))]).rstrip(",.!")
            begun = replace(reply, text=start, act=ANY_ACT, interim=True)
            return relabelled(begun, finished=None, segments=None, expects_reply=None)
        return replace(reply, interim=rng.random() < 0.08)

    def _draw(self, odds: dict[str, float]) -> str:
        return self._rng.choices(list(odds), list(odds.values()))[0]
