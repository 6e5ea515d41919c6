"""Find the messages and the people that a request speaks of."""
