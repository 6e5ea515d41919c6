"""The compact agent: a small network that is trained and served in numpy."""
