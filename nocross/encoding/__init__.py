"""Observations and rewards. Nothing else knows their layout."""
