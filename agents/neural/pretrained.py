"""Load a pretrained encoder, and cut its vocabulary down to what the task can use."""

import json
from collections import Counter
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer

from uptake.agents.learner import Dialogues
from uptake.agents.window import wordings
from uptake.bus.errors import InputError

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_COMMON_PIECES, _USED_PIECES = 12_000, 10_000


def load(name: str | None, language: str, dialogues: Dialogues) -> tuple[Any, Tokenizer]:
    """Load a model by its Hugging Face name or folder, or else the default for the language."""
    name = name or (ENGLISH if language == "en" else MULTILINGUAL)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # On a CPU, training with the fused attention takes twice as long.
    attention = None if torch.cuda.is_available() else "eager"
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
        model = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, attn_implementation=attention
        )
    except (OSError, ValueError) as error:
        raise InputError(f"can't load the encoder {name!r}: {error}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    spec = json.loads(tokenizer.to_str())
    table = model.get_input_embeddings().weight.detach()
    if spec["model"]["type"] == "WordPiece":
        texts = {text for dialogue in dialogues for turn in dialogue for text, _ in wordings(turn)}
        counts = Counter(
            token for each in tokenizer.encode_batch(list(texts)) for token in each.ids
        )
        used = {token for token, _ in counts.most_common(_USED_PIECES)}
        table = table[_prune(spec, used)]
    # Frozen, so that a word that training never saw still lies beside those that it did.
    model.set_input_embeddings(torch.nn.Embedding.from_pretrained(table, freeze=True))  # type: ignore[no-untyped-call]
    return model, Tokenizer.from_str(json.dumps(spec))


def _prune(spec: dict[str, Any], used: set[int]) -> list[int]:
    """Keep the pieces most in use, the commonest and the shortest, and renumber them.

    Embeddings are half of the model. WordPiece spells a dropped word with shorter pieces,
    and the special tokens keep their numbers, since they are among the first.
    """
    kept = sorted(
        (number, piece)
        for piece, number in spec["model"]["vocab"].items()
        if number < _COMMON_PIECES or number in used or len(piece.removeprefix("##")) <= 2
    )
    spec["model"]["vocab"] = {piece: place for place, (_, piece) in enumerate(kept)}
    return [number for number, _ in kept]
