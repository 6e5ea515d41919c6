"""Put a user's own agent on the bus: a function, or a class with `predict(utterance, history)`."""

import pkgutil
import runpy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uptake.agents.model import open_model
from uptake.agents.roster import FEATURES
from uptake.bus.crew import Stage
from uptake.bus.errors import InputError, unknown
from uptake.bus.values import History, Utterance

_LEAST = 1e-6


class Guest:
    """`source` is "file.py:name" or "module:name". Its `needs` may list "features" and "parse"."""

    def __init__(self, source: str, path: str, parser: str | None = None) -> None:
        model = open_model(Path(path))
        self._acts = model.acts.leaves
        agent = _find(source)
        agent = agent() if isinstance(agent, type) else agent
        self._predict = getattr(agent, "predict", agent)
        needs: str | Sequence[str] = getattr(agent, "needs", ())
        self._annotators: list[Stage] = []
        for need in [needs] if isinstance(needs, str) else needs:
            if need == "parse":
                from uptake.agents.parser.pipeline import Parser

                settings = model.manifest.settings
                self._annotators.append(Parser(parser or settings.parser or settings.language))
            elif need == FEATURES:
                self._annotators.append(model.features)
            else:
                raise unknown("need", need, [FEATURES, "parse"])

    def __call__(self, utterance: Utterance, history: History) -> bytes:
        """Vote, or raise InputError if the agent's answer is no distribution over the acts."""
        for annotate in self._annotators:
            utterance, history = annotate(utterance, history)  # type: ignore[assignment]
        answer = self._predict(utterance, history)
        if strangers := answer.keys() - set(self._acts):
            raise unknown("act", strangers.pop(), self._acts)
        shares = np.array([answer.get(act, 0.0) for act in self._acts], float)
        if not (np.isfinite(shares).all() and shares.min() >= 0 < shares.max()):
            raise InputError("predict must return probabilities from 0 up, not all of them 0")
        vote: bytes = np.log(np.maximum(shares / shares.max(), _LEAST)).astype("<f4").tobytes()
        return vote


def _find(source: str) -> Any:
    place, _, name = source.rpartition(":")
    if not place.endswith(".py"):
        return pkgutil.resolve_name(source)
    names = runpy.run_path(place, run_name=Path(place).stem)
    if name not in names:
        raise InputError(f"{place} defines no {name!r}")
    return names[name]
