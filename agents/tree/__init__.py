"""The decision tree of Black et al. (2003)."""
