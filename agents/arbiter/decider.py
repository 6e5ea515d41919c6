"""Write a Decision from what the votes add up to."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from uptake.agents.arbiter.pool import DOUBT, Belief, Pool
from uptake.agents.arbiter.turn_taking import TurnTaking
from uptake.bus.values import (
    OUTPUTS,
    Decision,
    History,
    RawVote,
    Segment,
    Thresholds,
    Utterance,
    Vote,
)
from uptake.grammars.acts import Acts

Counted = Mapping[str, tuple[RawVote, float]]
"""The votes that came in time, each with its milliseconds."""

_ANSWERS = (None, *OUTPUTS["answer"][1:])


class Decider:
    """Writes the decisions of one model, with the turn decisions that the model can make."""

    def __init__(self, acts: Acts, pool: Pool, turn_taking: TurnTaking | None) -> None:
        self._acts, self._pool, self._turn_taking = acts, pool, turn_taking

    def given(self, act: str) -> Decision:
        """Write the decision on a turn whose act is given. It has no turn decisions."""
        acts = self._acts
        odds = [float(leaf == act) for leaf in acts.leaves]
        return Decision(
            act, 1.0, (act,), None, "given", (), (), 0.0, {}, odds, acts.leaves, acts.branches
        )

    def silent(self, thresholds: Thresholds) -> Decision:
        """Write the decision on a turn with no words, which does nothing and isn't finished."""
        learned = self._pool.outputs.pools if self._pool.outputs else {}
        names = {*learned, *(("takes_floor", "expects_reply") if self._turn_taking else ())}
        nothing = {name: [1.0] + [0.0] * (len(OUTPUTS[name]) - 1) for name in names}
        fields = _turn_fields(nothing, thresholds) | {"segments": () if learned else None}
        return replace(self.given("unclear"), reason="empty", **fields)

    def decide(
        self,
        utterance: Utterance,
        history: History,
        thresholds: Thresholds,
        belief: Belief,
        counted: Counted,
        reason: str,
        elapsed_ms: float,
        missed: tuple[str, ...] = (),
        surest: bool = False,
    ) -> Decision:
        """Write the decision. Its `agent` is the voter that did most for the chosen act.

        With `surest`, the act is that of the most confident voter, and not of the pool.
        """
        leaves, weights = self._acts.leaves, belief.blend.weights
        best, confidences = belief.best, belief.confidences
        slots: dict[str, str] = {}
        votes, backer, backing, cutter = [], None, -1.0, None
        for row, (agent, (vote, arrived_ms)) in enumerate(counted.items(), 1):
            own = confidences[row]
            votes.append(Vote(agent, leaves[best[row]], own, arrived_ms))
            if vote.slots:
                slots |= vote.slots
            if weights and agent not in weights:
                continue
            if vote.parts is not None and (not cutter or weights[agent] > weights[cutter]):
                cutter = agent
            support = own if surest else weights.get(agent, 1) * belief.backing[row]
            if support > backing:
                backer, backing = agent, support
        chosen = belief
        if surest and backer:
            chosen = self._pool.believe({backer: counted[backer][0].scores})
        odds, top, confidence = chosen.odds, chosen.best[0], chosen.confidences[0]
        act, total = leaves[top], odds[top] / confidence
        candidates: tuple[str, ...] = (act,)
        if confidence < DOUBT or 1 - confidence >= belief.blend.candidate_threshold:
            least = belief.blend.candidate_threshold * total
            if confidence < DOUBT:
                least = min(least, sorted(odds)[-2])
            likely = sorted([(-o, a) for o, a in zip(odds, leaves, strict=True) if o >= least])
            candidates = tuple([each for _, each in likely]) or candidates
        decision = Decision(
            act,
            confidence,
            candidates,
            backer,
            reason,
            tuple(votes),
            missed,
            elapsed_ms,
            slots,
            odds,
            leaves,
            self._acts.branches,
        )
        if not (belief.outputs or self._turn_taking or cutter):
            return decision
        outputs = belief.outputs.probabilities if belief.outputs else {}
        if self._turn_taking and not ("takes_floor" in outputs and "expects_reply" in outputs):
            floor, reply = self._turn_taking.probabilities(odds, total, utterance, history)
            derived = {"takes_floor": [1 - floor, floor], "expects_reply": [1 - reply, reply]}
            outputs = derived | outputs
        fields = _turn_fields(outputs, thresholds)
        if cutter:
            whole = Segment(utterance.text.strip(), act, confidence)
            fields["segments"] = self._segments(cutter, counted[cutter][0]) or (whole,)
        return replace(decision, **fields)

    def _segments(self, agent: str, vote: RawVote) -> tuple[Segment, ...]:
        segments = []
        for part in vote.parts or ():
            belief = self._pool.believe({agent: part.scores})
            act = self._acts.leaves[belief.best[0]]
            segments.append(Segment(part.text, act, belief.confidences[0]))
        return tuple(segments)


def _turn_fields(outputs: Mapping[str, list[float]], thresholds: Thresholds) -> dict[str, Any]:
    """Turn the probabilities of the further outputs into a Decision's fields."""
    fields: dict[str, Any] = {}
    if floor := outputs.get("takes_floor"):
        fields["takes_floor"], fields["floor_probability"] = floor[1] >= thresholds.floor, floor[1]
    if reply := outputs.get("expects_reply"):
        fields["expects_reply"] = reply[1] >= thresholds.reply
        fields["reply_probability"] = reply[1]
    if finished := outputs.get("finished"):
        fields["finished"], fields["finished_probability"] = finished[1] >= 0.5, finished[1]
    if (shares := outputs.get("answer")) and (answer := _ANSWERS[shares.index(max(shares))]):
        fields["answer"], fields["answer_confidence"] = answer, max(shares)
    return fields
