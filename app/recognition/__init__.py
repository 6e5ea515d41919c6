"""Recognition: the engine, and the live and batch taggers that drive it."""
