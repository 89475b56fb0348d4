"""Tree search that a network guides.

`search.py` runs a position's search from Python, and `simulation.py` is its compiled loop. Start
with those two, and with `tree.py` for the records that they all share.
"""
