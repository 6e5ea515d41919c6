"""The workbench: a local page for defining features, training, and watching agents race."""
