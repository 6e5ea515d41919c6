"""The workbench's actions, apart from its page. Each is a few calls of the Python API."""

import heapq
import tempfile
from pathlib import Path
from typing import Any

import uptake
from uptake.agents import wording
from uptake.agents.model.storage import write
from uptake.agents.tbl.tagger import Tagger
from uptake.agents.training.examples import Steps
from uptake.agents.tree.nodes import Tree
from uptake.arena.corpora import simulated
from uptake.arena.workspace import Workspace
from uptake.bus.errors import InputError
from uptake.evaluation.report import Report
from uptake.grammars import files

_SHOWN_TESTS = 400


class Workbench:
    """The state of the workbench: one model at a time, and a Recognizer that runs it."""

    def __init__(self, model: str) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="uptake-workbench-")
        self._space = Workspace(Path(self._scratch.name))
        self.name, self.recognizer = model, uptake.Recognizer(model)

    def open(self, model: str, name: str | None = None) -> None:
        """Change to another model. If that can't start, the old one stays."""
        old, self.recognizer = self.recognizer, uptake.Recognizer(model)
        self.name = name or model
        old.close()

    def corpus(self, path: str, spoken: bool, steps: Steps) -> uptake.Corpus:
        """Open a corpus, or with no path make one of simulated mail dialogues."""
        if not path.strip():
            return simulated(self._space, uptake.Settings(), steps)
        return uptake.Corpus(Path(path.strip()).expanduser(), spoken)

    def train(
        self, corpus: uptake.Corpus, features: str, agents: list[str], language: str, steps: Steps
    ) -> None:
        """Train with these feature definitions, and change to the new model."""
        (definitions := self._space.work / "features.toml").write_text(features, "utf-8")
        own = corpus.path.is_relative_to(self._space.work)
        settings = uptake.Settings(
            tuple(agents), language, "mail" if own else None, features=str(definitions)
        )
        out = Path(tempfile.mkdtemp(dir=self._space.work))
        uptake.train(corpus, out, settings, steps=steps)
        self.open(
            str(out), f"trained on {'simulated mail dialogues' if own else corpus.describe()}"
        )

    def evaluate(self, corpus: uptake.Corpus, split: str, steps: Steps) -> Report:
        """Score the model."""
        return uptake.evaluate(self.recognizer.model, corpus.split(split), steps=steps)

    def save(self, path: str) -> Path:
        """Write the model to a folder that doesn't exist yet."""
        if (out := Path(path.strip()).expanduser()).exists():
            raise InputError(f"{out} exists; name a new folder")
        model = self.recognizer.model
        write(out, model.manifest, model.files)
        return out.resolve()

    def race(self, before: str, text: str, deadline_ms: float, policy: str) -> uptake.Decision:
        """Tag an utterance three times with empty caches, and give the decision of median time."""
        recognizer, races = self.recognizer, []
        recognizer.wait_until_ready(policy=policy)
        for _ in range(3):
            recognizer.forget()
            dialogue = recognizer.dialogue()
            if before.strip():
                dialogue.add(before)
                recognizer.settle()
            races.append(dialogue.tag(text, deadline_ms=deadline_ms, policy=policy))
        return sorted(races, key=lambda decision: decision.elapsed_ms)[1]

    def rules(self) -> list[dict[str, object]]:
        """List the rules of TBL's first member, in plain words."""
        tagger = self.recognizer.model.learner("tbl")
        assert isinstance(tagger, Tagger)
        rules = enumerate(tagger.members[0], 1)
        return [{"n": n, "rule": wording.rule(rule), "gain": rule.gain} for n, rule in rules]

    def tree(self) -> list[dict[str, Any]]:
        """Give the busiest part of the decision tree. A run of failed tests stays at one depth."""
        model = self.recognizer.model
        if "tree" not in model.manifest.agents:
            return []
        tree = model.learner("tree")
        assert isinstance(tree, Tree)
        nodes = tree.nodes
        tests = (number for number, node in enumerate(nodes) if node.test)
        shown = set(heapq.nlargest(_SHOWN_TESTS, tests, lambda number: nodes[number].count))

        def branches(number: int) -> list[dict[str, Any]]:
            found: list[dict[str, Any]] = []
            while number in shown:
                node, yes = nodes[number], nodes[nodes[number].yes]
                label = f"{'else if' if found else 'if'} {wording.feature(node.test or '')}"
                below = branches(node.yes) if node.yes in shown else []
                outcome = f"{'mostly ' if yes.test else ''}{yes.act} ({yes.count:,})"
                found.append(
                    {"id": number, "label": f"{label} \u2192 {outcome}", "children": below}
                )
                number = node.no
            node = nodes[number]
            last = f"{'else' if found else 'always'} \u2192 {node.act} ({node.count:,})"
            return [*found, {"id": number, "label": last}]

        return branches(0)

    def close(self) -> None:
        """Stop the agents, and remove the models that weren't saved."""
        self.recognizer.close()
        self._scratch.cleanup()


def presets() -> dict[str, str]:
    """Give the bundled feature files' text."""
    return {p.stem: p.read_text("utf-8") for p in sorted((files.ROOT / "features").glob("*.toml"))}
