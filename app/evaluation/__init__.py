"""Evaluation: play labelled dialogues to a tagger, and score its answers."""
