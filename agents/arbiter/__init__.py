"""The arbiter: what the votes add up to, whom to ask next, and when to answer."""
