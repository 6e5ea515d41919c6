"""Stages, and the pipeline that runs them. Every stage is called here, under one guard.

A stage is any callable of an utterance and its history. An agent returns a RawVote, or None to
abstain. An annotator, such as the parser, returns the pair again with more filled in, for the
stages that come `after` it. A stage may also have:

- `many(inputs)`, which gives the outputs for a list of such pairs more quickly than one at a time;
- `forget()`, which empties its cache, and `warm(utterances)`, which fills it.
"""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from uptake.bus.errors import BusError, UptakeError
from uptake.bus.events import StageFailed
from uptake.bus.messages import Reply, Request
from uptake.bus.values import MAX_CHARACTERS, History, RawVote, Utterance

Stage = Callable[[Utterance, History], object]

Outputs = dict[str | None, Any]
"""The work on one utterance: what each stage returned, or the StageFailed that stopped it.

The key None holds the input, which is the utterance and its history.
"""


class StageSpec(Struct, frozen=True):
    """A description of a stage, from which any process can make it.

    `factory` is a "module:name" to call with `arguments`. The stage is sent the last `history`
    turns. If it has a cache keyed by text, `cached` says how many of those turns go through it.
    `descriptors` are the open files that a worker process must inherit for it.
    """

    name: str
    factory: str
    arguments: dict[str, Any] = {}
    after: str | None = None
    history: int = 0
    cached: int | None = None
    descriptors: tuple[int, ...] = ()


def describe(error: BaseException) -> str:
    """Say what went wrong, in text that can travel on the bus."""
    text = str(error) if isinstance(error, UptakeError) else f"{type(error).__name__}: {error}"
    return text[:MAX_CHARACTERS].encode(errors="backslashreplace").decode()


class Pipeline:
    """A set of loaded stages, which hand their annotations to each other in memory."""

    def __init__(self, specs: Iterable[StageSpec] = ()) -> None:
        self._stages: dict[str, tuple[Stage, str | None]] = {}
        for spec in specs:
            self.load(spec)

    def load(self, spec: StageSpec) -> None:
        """Make a stage, unless it is here already. Raises BusError, naming it, if that fails."""
        if spec.name in self._stages:
            return
        try:
            stage = pkgutil.resolve_name(spec.factory)(**spec.arguments)
        except (Exception, SystemExit) as error:
            raise BusError(f"{spec.name} could not start: {describe(error)}") from error
        self.add(spec.name, stage, spec.after)

    def add(self, name: str, stage: Stage, after: str | None = None) -> None:
        """Add a stage that is already made."""
        self._stages[name] = stage, after

    def run(self, names: Iterable[str], batch: Sequence[Outputs]) -> None:
        """Run these stages in order on each utterance, unless their outputs are there already.

        A stage that raises fails alone, on that utterance, with the stages that come after it.
        """
        together = len(batch) > 1
        for name in names:
            stage, after = self._stages[name]
            if together and (many := getattr(stage, "many", None)):
                due = [o for o in batch if name not in o and type(o.get(after)) is tuple]
                # If this raises, the loop below finds the utterance that is at fault.
                with suppress(Exception, SystemExit):
                    results = many([outputs[after] for outputs in due]) if due else ()
                    for outputs, result in zip(due, results, strict=True):
                        outputs[name] = result
            for outputs in batch:
                if name not in outputs:
                    given = outputs.get(after) or outputs[None]  # `after` may have run elsewhere
                    try:
                        outputs[name] = stage(*given) if type(given) is tuple else given
                    except (Exception, SystemExit) as error:
                        outputs[name] = StageFailed(name, describe(error))

    def run_all(self, utterance: Utterance, history: History) -> Outputs:
        """Run every stage on one utterance."""
        outputs: Outputs = {None: (utterance, history)}
        self.run(self._stages, (outputs,))
        return outputs

    def serve(self, request: Request) -> Reply:
        """Run the stages that a request names, and write the reply."""
        outputs: Outputs = {None: (request.utterance, request.history)}
        self.run(request.stages, (outputs,))
        votes, annotations, failures = {}, {}, []
        for name in request.stages:
            if type(output := outputs[name]) is RawVote:
                votes[name] = output
            elif type(output) is StageFailed:
                failures += [output] * (output.stage == name)
            elif name in request.forward:
                annotations[name] = output
        return Reply(request.id, votes, annotations, tuple(failures))

    def warm(self, utterances: Sequence[Utterance]) -> None:
        """Fill the stages' caches. A stage that fails here fails again when it is asked."""
        for stage, _ in self._stages.values():
            if warm := getattr(stage, "warm", None):
                with suppress(Exception):
                    warm(utterances)

    def forget(self) -> None:
        """Empty the stages' caches."""
        for stage, _ in self._stages.values():
            if forget := getattr(stage, "forget", None):
                forget()
