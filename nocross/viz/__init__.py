"""Matplotlib windows and plots."""
