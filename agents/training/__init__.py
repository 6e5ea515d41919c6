"""Training: fit a model's agents and its arbiter to labelled dialogues."""
