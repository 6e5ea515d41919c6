"""Find the highest rate of Poisson arrivals at which a line-up holds a deadline at p99."""

import asyncio
import itertools
from time import perf_counter

from uptake.agents.learner import Dialogues
from uptake.bus.values import Utterance
from uptake.evaluation import poisson
from uptake.recognition.dialogue import Dialogue
from uptake.recognition.recognizer import Recognizer

_TRIAL_S, _LEAST_REQUESTS = 1.5, 100
_CALLERS = 64


def highest_rate(
    recognizer: Recognizer,
    dialogues: Dialogues,
    deadline_ms: float,
    allowed_ms: float,
    start: float,
    policy: str | None = None,
) -> float:
    """Give the rate in requests a second.

    Each call is given `allowed_ms`, and counts as late if it ends after `deadline_ms` from when it
    was due.
    """
    turns = [turn for dialogue in dialogues for turn in dialogue if not turn.given]
    stream = itertools.cycle(turns)

    async def timely(dialogue: Dialogue, turn: Utterance, due: float) -> bool:
        decision = await dialogue.atag(
            turn.text,
            turn.speaker,
            deadline_ms=allowed_ms,
            nbest=turn.nbest,
            state=turn.state,
            policy=policy,
        )
        return decision.reason != "no_vote" and 1000 * (perf_counter() - due) <= deadline_ms

    async def trial(rate: float) -> bool:
        callers = itertools.cycle([recognizer.dialogue() for _ in range(_CALLERS)])
        calls, began = [], perf_counter()
        for offset in poisson.arrivals(rate, max(_TRIAL_S, _LEAST_REQUESTS / rate)):
            while (left := began + offset - perf_counter()) > 0:
                await asyncio.sleep(max(left - 0.0015, 0))  # a timer can be a millisecond late
            calls.append(asyncio.create_task(timely(next(callers), next(stream), began + offset)))
            await asyncio.sleep(0)
        return sum(await asyncio.gather(*calls)) >= 0.99 * len(calls)

    def holds(rate: float) -> bool:
        recognizer.forget()
        return asyncio.run(trial(rate))

    return poisson.highest_rate(holds, start, least=min(10.0, start))
