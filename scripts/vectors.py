"""Make the word-piece vectors that `compact` starts from in English: python -m scripts.vectors."""

from pathlib import Path

import numpy as np
import transformers
import typer

from uptake.agents.compact.vectors import FILE, WIDTH
from uptake.agents.compact.vocabulary import CONTINUES
from uptake.agents.neural.pretrained import ENGLISH

_COMMON = 12_000  # the encoder lists its whole words by frequency
_STEP = 0.4  # rounding to this share of the spread costs no accuracy, and halves the file


def main(encoder: str = ENGLISH, out: Path = Path("grammars/en") / FILE) -> None:
    """Reduce the encoder's input table to its principal components, and keep the common pieces."""
    numbers = transformers.AutoTokenizer.from_pretrained(encoder).get_vocab()
    table = transformers.AutoModel.from_pretrained(encoder).get_input_embeddings().weight
    pieces = [
        piece
        for piece, number in sorted(numbers.items(), key=lambda item: item[1])
        if piece.isascii() and (piece == "[" or piece[0] != "[")
        if number < _COMMON or len(piece.removeprefix(CONTINUES)) <= 2
    ]
    rows = table.detach().numpy()[[numbers[piece] for piece in pieces]]
    rows -= rows.mean(0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    reduced = rows @ np.linalg.svd(rows, full_matrices=False)[2][:WIDTH].T
    np.savez_compressed(
        out,
        pieces=np.frombuffer(" ".join(pieces).encode(), np.uint8),
        rows=np.rint(reduced / reduced.std() / _STEP).astype(np.int8),
        step=_STEP,
    )
    typer.echo(f"{len(pieces):,} pieces in {out.stat().st_size:,} bytes")


if __name__ == "__main__":
    typer.run(main)
