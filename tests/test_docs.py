"""The examples in the docs run."""

import re
from pathlib import Path

import pytest

import uptake
from uptake.grammars.definitions import FeatureSet
from uptake.grammars.templates import Templates

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_readme_example(capsys):
    exec(blocks("README.md", "python")[0])
    assert capsys.readouterr().out.startswith("accept")


def test_the_api_examples(tmp_path):
    recognizer, agent = blocks("docs/api.md", "python")
    exec(recognizer)
    (tmp_path / "mine.py").write_text(agent)
    tagger = uptake.BatchTagger(agents=[f"{tmp_path / 'mine.py'}:Imperative"])
    assert next(tagger.tag([("", uptake.Utterance("delete message"))])).act == "command"


@pytest.mark.parametrize(("number", "kind"), [(0, Templates), (1, FeatureSet)])
def test_the_grammar_examples(tmp_path, number, kind):
    (tmp_path / "mine.toml").write_text(blocks("docs/agents.md", "toml")[number])
    assert isinstance(kind.load(tmp_path / "mine.toml"), kind)
