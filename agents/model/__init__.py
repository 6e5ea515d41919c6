"""Models: their files on disk, the agents that they hold, and line-ups of those agents."""
