"""Write a trained network as ONNX, with the encoder's weights in int8."""

import logging
import tempfile
import warnings
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer

from uptake.agents.neural.network import ContextLayer, Encoder
from uptake.agents.window import WINDOW


def files(encoder: Encoder, context: ContextLayer, tokenizer: Tokenizer) -> dict[str, bytes]:
    """Export both halves, and the tokeniser."""
    tokens = torch.tensor([tokenizer.encode("an example to trace").ids])
    window = encoder(tokens)[0].detach().expand(1, WINDOW + 1, -1)
    example = (window, torch.zeros((1, WINDOW + 1), dtype=torch.long), torch.zeros(1))
    more = [torch.zeros(1, cues)] if (cues := len(context.cues)) else []
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        folder = Path(name)
        torch.onnx.export(
            encoder,
            (tokens,),
            folder / "float.onnx",
            input_names=["tokens"],
            dynamic_axes={"tokens": {1: "length"}},
            opset_version=17,
            dynamo=False,
        )
        torch.onnx.export(
            context,
            (*example, *more),
            folder / "context.onnx",
            input_names=["window", "roles", "doubt", *["cues"] * len(more)],
            opset_version=17,
            dynamo=False,
        )
        logging.getLogger().addFilter(_is_no_advice)
        # Seven bits a weight, since eight can overflow on x86 processors that lack VNNI.
        quantize_dynamic(
            folder / "float.onnx", folder / "encoder.onnx", per_channel=True, reduce_range=True
        )
        graphs = {name: (folder / name).read_bytes() for name in ("encoder.onnx", "context.onnx")}
    return {**graphs, "tokenizer.json": tokenizer.to_str().encode()}


def _is_no_advice(record: logging.LogRecord) -> bool:
    """Drop the quantiser's advice to optimise the graph first, which the session does anyway."""
    return "pre-processing before quantization" not in record.getMessage()
