"""Train the compact network on a CPU.

The network that is kept sees only the past. It learns from the labels, and from its teachers'
probabilities, which say more about each utterance than one act does. The teachers are networks of
the same kind that also see the next few turns.
"""

from functools import partial

import numpy as np
from scipy import sparse

from uptake.agents import window
from uptake.agents.compact import inputs, vocabulary
from uptake.agents.compact.agent import Compact
from uptake.agents.compact.gradients import Node, Tape
from uptake.agents.compact.network import Dropout, Network, Step
from uptake.agents.compact.optimiser import Optimiser
from uptake.agents.compact.threads import on_one_thread
from uptake.agents.compact.vectors import Vectors
from uptake.agents.compact.weights import Names, Weights
from uptake.agents.learner import Array, Dialogues, softmax
from uptake.agents.training.batches import Batch, Batches
from uptake.agents.training.examples import Labels, Progress, quiet
from uptake.agents.training.settings import Settings

_AHEAD = 3
_SIDE_LOSS = 0.3  # for the act without its context
_TAUGHT = 0.7  # the share of a target that comes from the teachers
_TEACHING = 150_000  # about how many utterances all the teachers together are trained on
_DROPOUT = np.array([0.1, 0.25, 0.3, 0.15])  # for up to 20,000 utterances


class Reader:
    """Reads the training dialogues into the network's steps."""

    def __init__(self, dialogues: Dialogues, labels: Labels, settings: Settings) -> None:
        self.labels, self.pretrained = labels, Vectors.load(settings.language)
        self.channels = settings.compact.channels
        self.batches = Batches(dialogues, ahead=_AHEAD)
        turns = self.batches.utterances
        said = (text for turn in turns for text, _ in window.wordings(turn))
        most = settings.compact.max_words
        self.vocabulary = vocabulary.choose(said, self.pretrained.pieces, most)
        named = list(map(inputs.cues, turns))
        self.cues = sorted({cue for each in named for cue in each})
        number = {cue: place for place, cue in enumerate(self.cues)}
        columns = np.array([number[cue] for each in named for cue in each], np.int32)
        ends, ones = np.cumsum([0, *map(len, named)]), np.ones(len(columns), np.float32)
        self._cues = sparse.csr_array((ones, columns, ends), (len(named), len(number) or 1))

    def step(self, batch: Batch) -> tuple[Step, Array]:
        """Give a batch's step, and whether a segment starts at each of its word starts."""
        texts = [self.batches.texts[number] for number in batch.texts]
        tokens, lengths = self.vocabulary.stream(texts)
        known = [self.batches.cuts.get(number) for number in batch.texts]
        truth = np.concatenate([np.zeros(0, bool), *(cuts for cuts in known if cuts is not None)])
        starts = np.zeros(0, np.intp)
        if len(truth):
            starts, owners, _ = self.vocabulary.word_starts(texts)
            starts = starts[np.array([cuts is not None for cuts in known])[owners]]
        echoes = self.batches.echoes[batch.rows] if self.labels.outputs else None
        return Step(batch, tokens, lengths, self._cues[batch.members], echoes, starts), truth


@on_one_thread
def fit(
    dialogues: Dialogues, labels: Labels, settings: Settings, progress: Progress = quiet
) -> Compact:
    """Train the agent."""
    reader, rows = Reader(dialogues, labels, settings), len(labels.allowed)
    rng = np.random.default_rng(settings.seed)
    epochs = settings.compact.epochs or int(np.clip(20 * _smallness(rows), 6, 30))
    count = settings.compact.teachers
    count = int(np.clip(round(_TEACHING / rows), 1, 3)) if count is None else count
    plan = [*[-(-2 * epochs // 3)] * count, epochs]
    taught = []

    def report(number: int, done: float) -> None:
        progress((sum(plan[:number]) + done * plan[number]) / sum(plan))

    for number, passes in enumerate(plan[:-1]):
        teacher = _train(reader, _AHEAD, passes, None, rng, partial(report, number))
        taught.append(_probabilities(labels, _scores(reader, teacher)))
    soft = np.mean(taught, 0) if taught else None
    network = _train(reader, 0, epochs, soft, rng, partial(report, count))
    arrays = {name: node.value for name, node in network.weights.items() if "alone" not in name}
    names = Names(list(reader.vocabulary.pieces), reader.cues)
    return Compact(labels.acts, Weights.rounded(names, arrays | {"vectors": network.vectors}))


def _smallness(rows: int) -> float:
    """Give 1 for 20,000 utterances. Fewer need more passes, and stronger regularisation."""
    return float((rows / 20_000) ** -0.4)


def _train(
    reader: Reader,
    ahead: int,
    epochs: int,
    taught: Array | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Network:
    labels = reader.labels
    allowed, rows = np.hstack(labels.heads), len(labels.allowed)
    start = reader.pretrained.starting_point(reader.vocabulary, rng)
    smallness = _smallness(rows)
    dropout = Dropout(*(_DROPOUT * min(smallness, 1) ** 0.5).tolist())
    network = Network(start, reader.channels, allowed.shape[1], dropout, rng)
    optimiser, seen = Optimiser(network, decay=min(smallness / 2, 3.0)), 0
    size = int(np.clip(len(reader.batches.utterances) // 200, 32, 256))
    for _ in range(epochs):
        for batch in reader.batches.epoch(size, rng, overlap=True, ahead=ahead):
            (step, cuts), tape = reader.step(batch), Tape(rng)
            outputs = network.forward(step, tape)
            soft = None if taught is None else taught[batch.rows]
            _judge(labels, outputs.scores, allowed[batch.rows], soft, 1.0)
            _judge(labels, outputs.alone, allowed[batch.rows], soft, _SIDE_LOSS)
            if outputs.cuts:
                wrong = softmax(outputs.cuts.value) - np.eye(2, dtype=np.float32)[cuts.astype(int)]
                outputs.cuts.receive(wrong / len(batch.rows))
            tape.backward()
            seen += len(batch.rows)
            optimiser.step(outputs, seen / (epochs * rows))
            progress(seen / (epochs * rows))
    return network


def _judge(labels: Labels, scores: Node, allowed: Array, soft: Array | None, weight: float) -> None:
    """Give scores the gradient of their cross-entropy. Every value that is allowed is right."""
    target = _probabilities(labels, np.where(allowed, scores.value, -np.inf))
    if soft is not None:
        target += _TAUGHT * (soft - target)
    scores.receive((_probabilities(labels, scores.value) - target) * (weight / len(allowed)))


def _probabilities(labels: Labels, table: Array) -> Array:
    """Turn scores into probabilities, for the act and for each further output."""
    edges = np.cumsum([head.shape[1] for head in labels.heads[:-1]], dtype=int)
    return np.hstack(list(map(softmax, np.hsplit(table, edges))))


def _scores(reader: Reader, teacher: Network) -> Array:
    batches = reader.batches.epoch(512, overlap=True, ahead=_AHEAD)
    return np.vstack([teacher.forward(reader.step(b)[0], Tape()).scores.value for b in batches])
