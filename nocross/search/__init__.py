"""Compiled searches: fixed-depth lookahead, the exact solver and tree search."""
