"""Comparing groups of runs, and the list of presets and shipped models."""
