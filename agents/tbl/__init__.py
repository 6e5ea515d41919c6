"""Transformation-based learning, after Samuel, Carberry and Vijay-Shanker (1998)."""
