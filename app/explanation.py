"""Explain a model, or one decision, in plain words. A section is a title and its lines."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np
from msgspec.structs import replace

from uptake.agents import wording
from uptake.agents.learner import Learner, softmax
from uptake.agents.linear.weights import Weights
from uptake.agents.model.lineup import Lineup
from uptake.agents.model.model import Model
from uptake.agents.model.registry import PARSER, REGISTRY
from uptake.agents.network import NetworkLearner
from uptake.agents.parser import fdg
from uptake.agents.tbl.tagger import Cue, Tagger
from uptake.agents.tree.nodes import Tree
from uptake.bus.errors import ModelError
from uptake.bus.events import StageFailed
from uptake.bus.pipeline import Pipeline
from uptake.bus.values import Decision, History, Utterance
from uptake.recognition.batch import BatchTagger

Section = tuple[str, list[str]]

_STRONGEST, _MOST_WORDS = 5, 60


def of_model(model: Model, agents: Sequence[str], limit: int | None) -> Iterator[Section]:
    """Describe what a model learned, with at most `limit` rules, cues or nodes in each list."""
    manifest = model.manifest
    data = [", ".join(filter(None, (s.name, s.credit, s.licence))) for s in manifest.data]
    yield (
        f"The model in {model.path}",
        [
            f"acts: {', '.join(model.acts.leaves)}",
            *(f"data: {source}" for source in data),
            *(f"{agent}: {score:.1%} on val" for agent, score in manifest.scores.items()),
        ],
    )
    for agent in agents:
        learner = model.learner(agent) if REGISTRY[agent].after else None
        if isinstance(learner, Tagger):
            yield from _rules(agent, learner, limit)
        elif isinstance(learner, Tree):
            yield (
                f"{agent}: {len(learner.nodes):,} nodes, the busiest first",
                _outline(learner, limit),
            )


def _rules(agent: str, tagger: Tagger, limit: int | None) -> Iterator[Section]:
    count = len(tagger.members)
    for number, member in enumerate(tagger.members[: 1 if limit else None], 1):
        title = (
            f"{agent}: member {number} of {count} has {len(member):,} rules; later ones overrule"
        )
        listed = enumerate(member[:limit], 1)
        yield title, [f"{n:>4}. {wording.rule(rule)} (+{rule.gain:,})" for n, rule in listed]
    by_act: dict[str, list[Cue]] = {}
    for cue in tagger.cues:
        by_act.setdefault(cue.act, []).append(cue)
    # The acts take turns, or the commonest would fill the list.
    cues = list(filter(None, chain(*zip_longest(*by_act.values()))))[:limit]
    yield (
        f"{agent}: the most telling cues",
        [
            f'"{c.words}": mostly {c.act} ({c.entropy:.2f} bits, seen {c.count:,} times)'
            for c in cues
        ],
    )


def _outline(tree: Tree, limit: int | None) -> list[str]:
    """Draw the busiest tests. A run of failed tests stays at one depth, as in `else if`."""
    tests = [number for number, node in enumerate(tree.nodes) if node.test]
    shown = set(heapq.nlargest(limit or len(tests), tests, lambda n: tree.nodes[n].count))
    lines, stack = [], [(0, "", "")]
    while stack:
        number, indent, lead = stack.pop()
        node = tree.nodes[number]
        if node.test and number in shown:
            lines.append(f"{indent}{lead}if {wording.feature(node.test)}:")
            stack += [(node.no, indent, "else "), (node.yes, indent + "    ", "")]
        else:
            more = ", with more tests below" if node.test else ""
            lines.append(f"{indent}{lead and 'else: '}{node.act} ({node.count:,} utterances{more})")
    return lines


def of_decision(tagger: BatchTagger, turns: Sequence[Utterance]) -> Iterator[Section]:
    """Show how each agent, and then the arbiter, judged the last of these turns."""
    model = tagger.model
    decision = list(tagger.tag(("", turn) for turn in turns))[-1]
    history = tagger.history(turns[:-1])
    if history:
        yield "History", [f"{turn.speaker}: {turn.text} ({turn.act})" for turn in history]
    outputs = Pipeline(Lineup(model, tagger.agents).stages(tagger.agents)).run_all(
        turns[-1], history
    )
    for failure in (each for each in outputs.values() if isinstance(each, StageFailed)):
        raise ModelError(str(failure))
    if PARSER in outputs:
        lines = fdg.view(outputs[PARSER][0].parse).splitlines()
        yield "Parse", _aligned([line.split("\t") for line in lines])
    for agent in tagger.agents:
        learner, view = model.learner(agent), outputs[REGISTRY[agent].after]
        act = learner.act(np.frombuffer(outputs[agent].scores, "<f4"))
        yield f"{agent} says {act}", _reasons(learner, *view)
    yield f"The arbiter says {decision.act}", _weighing(model, tagger.agents, decision)
    if decision.takes_floor is not None:
        yield "The turn", _turn_decisions(decision)


def _reasons(learner: Learner, utterance: Utterance, history: History) -> list[str]:
    features = utterance.features
    if isinstance(learner, NetworkLearner):
        return _without_each(learner, utterance, history)
    if isinstance(learner, Tagger):
        present = set(features)
        fired = [
            f"rule {number}: {wording.rule(rule)}"
            for number, rule in enumerate(learner.members[0], 1)
            if present.issuperset(rule.when)
        ]
        rules = [rule for member in learner.members for rule in member]
        last = enumerate(learner.rows(features), 1)
        return fired + [f"member {m} ends on: {wording.rule(rules[n])}" for m, n in last if m > 1]
    if isinstance(learner, Tree):
        path = [learner.nodes[number] for number in learner.path(features)]
        steps = [
            f"{'yes' if node.test in features else 'no '}  {wording.feature(node.test)}"
            for node in path
            if node.test
        ]
        return [
            *steps,
            f"of {path[-1].count:,} such utterances in training, most are {path[-1].act}",
        ]
    if isinstance(learner, Weights) and len(learner.acts) > 1:
        second, best = learner.score_features(features).argsort()[-2:]
        rows = learner.rows(features)
        margins = learner.table[rows, best] - learner.table[rows, second]
        return [f"the strongest evidence for it (+) and for {learner.acts[second]} (-):"] + [
            f"{margins[i]:+6.2f}  {wording.feature(learner.names[rows[i]])}"
            for i in (-abs(margins)).argsort()[:_STRONGEST]
        ]
    return []


def _without_each(network: NetworkLearner, utterance: Utterance, history: History) -> list[str]:
    """Show what a network's answer rests on, by leaving out each word, and then the history."""
    words, whole = utterance.text.split(), replace(utterance, nbest=())
    trials = {"the earlier turns": (whole, history[:0])} if history else {}
    for place, word in enumerate(words[:_MOST_WORDS]):
        rest = " ".join(words[:place] + words[place + 1 :])
        trials[f'word {place + 1}, "{word}"'] = replace(whole, text=rest), history
    table = network.score_turns([(whole, history), *trials.values()])[:, : len(network.acts)]
    share, *without = softmax(table)[:, table[0].argmax()]
    strongest = sorted(zip(without, trials, strict=True), key=lambda each: -abs(each[0] - share))
    return [f"it gives that {share:.2f}, and this without:"] + [
        f"{lower:6.2f}  {name}" for lower, name in strongest[:_STRONGEST]
    ]


def _weighing(model: Model, agents: Sequence[str], decision: Decision) -> list[str]:
    blend = model.pool.blend(vote.agent for vote in decision.votes)
    rows = [
        [vote.agent, vote.act, f"{vote.confidence:.2f}", f"weight {blend.weights[vote.agent]:.2f}"]
        for vote in decision.votes
    ]
    unasked = [
        f"{agent} wasn't woken: "
        + (f"it is worth asking below {below:.2f}" if below else "it adds nothing to these agents")
        for agent, below in blend.wake.items()
        if agent in agents and decision.votes
    ]
    likeliest = sorted(decision.probabilities.items(), key=lambda item: -item[1])[:3]
    return [
        *_aligned(rows),
        *unasked,
        f"pooled: {', '.join(f'{act} {share:.2f}' for act, share in likeliest)}",
        f"candidates: {', '.join(decision.candidates)}; reason: {decision.reason}",
    ]


def _turn_decisions(decision: Decision) -> list[str]:
    shown = {
        "answer": (decision.answer, decision.answer_confidence),
        "finished": (decision.finished, decision.finished_probability),
        "takes the floor": (decision.takes_floor, decision.floor_probability),
        "expects a reply": (decision.expects_reply, decision.reply_probability),
    }
    return [
        *(f"{name}: {value} ({p:.2f})" for name, (value, p) in shown.items() if p is not None),
        *(f'segment "{s.text}": {s.act} ({s.confidence:.2f})' for s in decision.segments or ()),
    ]


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
