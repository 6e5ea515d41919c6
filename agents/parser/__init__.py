"""The spaCy parser, and the pipelines that Uptake bundles."""
