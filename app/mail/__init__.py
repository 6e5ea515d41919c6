"""The spoken mail assistant, after AthosMail (Black et al. 2003)."""
