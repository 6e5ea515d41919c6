"""Stages, and the pipeline that runs those of one actor, with one guard around every call.

A stage is any callable of an utterance and its history. An agent returns its vote as bytes. An
annotator, such as the parser, returns the pair again with more filled in, for the stages that come
`after` it. A stage with a cache also has `forget()`, and may have `warm(utterances)`.
"""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct

from uptake.bus.errors import BusError, UptakeError
from uptake.bus.messages import Reply, Request
from uptake.bus.values import History, Utterance

Stage = Callable[[Utterance, History], bytes | tuple[Utterance, History]]


class StageSpec(Struct, frozen=True):
    """How to make a stage anywhere, and what it reads.

    `factory` is a "module:name" to call with `arguments`. The stage is sent the last `history`
    turns. If it has a cache keyed by text, `cached` says how many of those turns go through it.
    """

    name: str
    factory: str
    arguments: dict[str, Any] = {}
    after: str | None = None
    history: int = 0
    cached: int | None = None


def describe(error: BaseException) -> str:
    """Say in one line what went wrong."""
    return str(error) if isinstance(error, UptakeError) else f"{type(error).__name__}: {error}"


class Pipeline:
    """Loaded stages that hand their annotations to each other in memory."""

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
        self._stages[spec.name] = stage, spec.after

    def run(self, request: Request) -> Reply:
        """Run the stages that are asked for. One that raises fails alone, with its dependants."""
        incoming = request.utterance, request.history
        votes: dict[str, bytes] = {}
        errors: dict[str, str] = {}
        annotated: dict[str | None, tuple[Utterance, History]] = {}
        for name in request.stages:
            stage, after = self._stages[name]
            if after in errors:
                errors[name] = f"{after} failed"
                continue
            try:
                outcome = stage(*annotated.get(after, incoming))
            except (Exception, SystemExit) as error:
                errors[name] = describe(error)
                continue
            if isinstance(outcome, bytes):
                votes[name] = outcome
            else:
                annotated[name] = outcome
        if not request.forward:
            return Reply(request.id, votes, {}, errors)
        forwarded = {name: annotated[name] for name in request.forward if name in annotated}
        return Reply(request.id, votes, forwarded, errors)

    def warm(self, utterances: Sequence[Utterance], stages: Iterable[str] | None = None) -> None:
        """Fill the caches of these stages, or of all."""
        for name in self._stages if stages is None else stages:
            if warm := getattr(self._stages[name][0], "warm", None):
                warm(utterances)

    def forget(self) -> None:
        """Empty the stages' caches."""
        for stage, _ in self._stages.values():
            if forget := getattr(stage, "forget", None):
                forget()
