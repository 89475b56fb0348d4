"""Checking and understanding games."""
