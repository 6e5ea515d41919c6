"""The neural agent: a fine-tuned sentence encoder under a causal layer, served as int8 ONNX."""

import os

# onnxruntime reads this as it loads, and otherwise reports on its use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
