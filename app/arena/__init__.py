"""The arena: compare any classifiers under time limits, over the real bus."""
