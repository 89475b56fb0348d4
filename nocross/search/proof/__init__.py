"""Proof-number search, which the exact solver is built on."""
