"""Adapters for voice frameworks. Each module needs the extra of its own name."""
