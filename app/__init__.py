"""Uptake."""
