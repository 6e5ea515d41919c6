"""An opened model, which loads each of its parts when that is first needed."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

import msgspec

from uptake.agents.arbiter.pool import Calibration, Pool
from uptake.agents.arbiter.turn_taking import TurnTaking
from uptake.agents.features.lexical import LexicalFeatures
from uptake.agents.learner import Learner
from uptake.agents.model.registry import FEATURES, PARSE_FEATURES, PARSER, REGISTRY
from uptake.agents.model.storage import Manifest, Stored, read_manifest
from uptake.bus.errors import ModelError
from uptake.bus.pipeline import Stage
from uptake.bus.values import History, Utterance
from uptake.grammars.definitions import FeatureSet
from uptake.grammars.words import Words

if TYPE_CHECKING:
    from uptake.agents.features.parsed import ParseFeatures

T = TypeVar("T")


class ParseSetup(msgspec.Struct, frozen=True):
    """What the parse features were trained with, so that edits to grammars can't skew them."""

    parser: str
    definitions: FeatureSet
    words: Words
    kept: dict[str, list[str]]


class Model:
    """Everything in it is read-only, so the threads of a process share one."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest, self.acts = path, manifest, manifest.acts
        self._learners: dict[str, Learner] = {}
        if strangers := set(manifest.agents) - set(REGISTRY):
            raise ModelError(
                f"the model {path} has unknown agents {sorted(strangers)}; upgrade Uptake"
            )

    @cached_property
    def pool(self) -> Pool:
        """Load the arbiter's calibration."""
        calibration = self._read("arbiter.json", Calibration)
        if len(calibration.prior) != len(self.acts.leaves):
            raise ModelError(f"the model {self.path} is damaged: its manifest lists other acts")
        with self._parsing_files("arbiter.json"):
            return Pool(calibration)

    @cached_property
    def turn_taking(self) -> TurnTaking | None:
        """Load what makes the turn decisions, if the acts allow them."""
        return TurnTaking.of(self.acts, self.manifest.language)

    @cached_property
    def features(self) -> LexicalFeatures:
        """Load the parse-free feature extractor."""
        clusters: dict[str, str] | None = self._read("clusters.json", dict[str, str] | None)  # type: ignore[arg-type]
        return LexicalFeatures(clusters)

    @cached_property
    def parsing(self) -> ParseSetup:
        """Load the parser's name and the feature definitions."""
        return self._read("parsing.json", ParseSetup)

    @cached_property
    def parse_features(self) -> "ParseFeatures":
        """Load the extractor of parse features."""
        from uptake.agents.features.parsed import ParseFeatures

        setup = self.parsing
        with self._parsing_files("parsing.json"):
            return ParseFeatures(self.features, setup.definitions, setup.words, setup.kept)

    def files(self, agent: str) -> Stored:
        """Give one agent's files."""
        return Stored(self.path, self.manifest, f"{agent}/")

    def learner(self, agent: str) -> Learner:
        """Load an agent."""
        if agent not in self._learners:
            kind = pkgutil.resolve_name(REGISTRY[agent].learner)
            with self._parsing_files(agent):
                self._learners[agent] = kind.load(self.files(agent), self.acts.leaves)
        return self._learners[agent]

    def tbl_act(self, utterance: Utterance, history: History) -> str:
        """Give the act by which a turn enters a history, unless one was given."""
        tbl = self.learner("tbl")
        return tbl.act(tbl.scores(*self.features(utterance, history)))

    def stage(self, name: str, parser: str | None = None) -> Stage:
        """Load an annotator or an agent. `parser` replaces the pipeline that training used."""
        if name == PARSER:
            from uptake.agents.parser.pipeline import Parser

            return Parser(parser or self.parsing.parser, self.parsing.definitions.history)
        if name == PARSE_FEATURES:
            return self.parse_features
        return self.features if name == FEATURES else self.learner(name)

    def _read(self, name: str, shape: type[T]) -> T:
        with self._parsing_files(name):
            return msgspec.json.decode(Stored(self.path, self.manifest)[name], type=shape)

    @contextmanager
    def _parsing_files(self, name: str) -> Iterator[None]:
        """Name the part at fault. Its digest matched, so it was written that way."""
        try:
            yield
        except ModelError:
            raise
        except Exception as error:  # numpy, ONNX and re each fail in their own way
            raise ModelError(f"the model {self.path} is damaged: {name}: {error}") from None


_opened: WeakValueDictionary[tuple[Path, bytes], Model] = WeakValueDictionary()


def open_model(path: Path) -> Model:
    """Open the model in a folder, or return it if it is open and hasn't changed."""
    manifest = read_manifest(path)
    key = path.resolve(), msgspec.json.encode(manifest)
    return _opened.setdefault(key, Model(path.resolve(), manifest))


def load_stage(path: str, revision: str, name: str, parser: str | None = None) -> Stage:
    """Make a stage for an actor. A restarted worker must not mix a new model with the old."""
    model = open_model(Path(path))
    if model.manifest.revision != revision:
        raise ModelError(f"the model {path} was retrained while in use; open it again")
    return model.stage(name, parser)
