"""A simulated user of the mail assistant, a noisy channel between them, and the score."""
