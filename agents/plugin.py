"""Put a user's own agent on the bus: a function, or a class with `predict(utterance, history)`."""

import pickle
import pkgutil
import runpy
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np

from uptake.agents.model.model import open_model
from uptake.agents.model.registry import FEATURES, FITTED, GROUP
from uptake.bus.errors import InputError, unknown
from uptake.bus.pipeline import Stage
from uptake.bus.values import History, Utterance

_LEAST = 1e-6


class Plugin:
    """An agent with the annotators that it `needs`, which may be "features" and "parse".

    `path` is the model whose acts it votes on. It is opened only when that is needed.
    """

    def __init__(self, source: str, path: str, parser: str | None = None) -> None:
        (self.agent, self.folder), self._path = _find(source), Path(path)
        self._acts: Sequence[str] = ()
        self._predict = getattr(self.agent, "predict", self.agent)
        if not callable(self._predict):
            raise InputError(f"{source} is no agent: it has no predict(utterance, history)")
        needs: str | Sequence[str] = getattr(self.agent, "needs", ())
        self._annotators = [
            self._annotator(need, parser) for need in ([needs] if isinstance(needs, str) else needs)
        ]

    def annotate(self, utterance: Utterance, history: History) -> tuple[Utterance, History]:
        """Fill in what the agent needs."""
        for annotate in self._annotators:
            utterance, history = annotate(utterance, history)  # type: ignore[assignment]
        return utterance, history

    def predict(self, utterance: Utterance, history: History) -> Mapping[str, float]:
        """Ask the agent."""
        answer: Mapping[str, float] = self._predict(*self.annotate(utterance, history))
        if not isinstance(answer, Mapping):
            raise InputError(f"predict must return {{act: probability}}, not {answer!r:.60}")
        return answer

    def __call__(self, utterance: Utterance, history: History) -> bytes:
        """Vote, or raise InputError if the agent's answer is no distribution over the acts."""
        self._acts = self._acts or open_model(self._path).acts.leaves
        return as_vote(self.predict(utterance, history), self._acts)

    def forget(self) -> None:
        """Empty the annotators' caches."""
        for annotator in self._annotators:
            annotator.forget()  # type: ignore[attr-defined]

    def _annotator(self, need: str, parser: str | None) -> Stage:
        model = open_model(self._path)
        if need == "parse":
            from uptake.agents.parser.pipeline import Parser

            settings = model.manifest.settings
            return Parser(parser or settings.parser or settings.language)
        if need != FEATURES:
            raise unknown("need", need, [FEATURES, "parse"])
        return model.features


def as_vote(answer: Mapping[str, float], acts: Sequence[str], least: float = _LEAST) -> bytes:
    """Turn probabilities into scores. No act counts as less likely than `least` times the best."""
    if strangers := answer.keys() - set(acts):
        raise unknown("act", strangers.pop(), acts)
    shares = np.array([answer.get(act, 0.0) for act in acts], float)
    if not (np.isfinite(shares).all() and shares.min() >= 0 < shares.max()):
        raise InputError("predict must return probabilities from 0 up, not all of them 0")
    vote: bytes = np.log(np.maximum(shares / shares.max(), least)).astype("<f4").tobytes()
    return vote


def _find(source: str) -> tuple[Any, str]:
    """Load "file.py:name", "module:name", an entry point, or a fitted agent. All are code.

    Gives the folder of its file too, whose other modules it may import.
    """
    place, colon, name = source.rpartition(":")
    folder = ""
    if source.endswith(FITTED):
        folder, state = pickle.loads(Path(source).read_bytes())
        sys.path += filter(None, [folder])
        return pickle.loads(state), folder
    if not colon:
        found = entry_points(group=GROUP)[source].load()
    elif place.endswith(".py"):
        sys.path.append(folder := str(Path(place).resolve().parent))
        names = runpy.run_path(place, run_name=f"uptake_agent_{Path(place).stem}")
        if name not in names:
            raise InputError(f"{place} defines no {name!r}")
        found = names[name]
    else:
        if "" not in sys.path:  # as for `python -m`, but last, so that it hides no library
            sys.path.append("")
        found = pkgutil.resolve_name(source)
    return found() if isinstance(found, type) else found, folder
