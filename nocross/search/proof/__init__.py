"""The two exact searches.

Proof-number search takes any position, and can find shortest wins. `prover.py` is its door from
Python, `proof_number.py` its kernel, `estimates.py` its order of moves and `region.py` its keys.

The search of enclosures is faster where the pen is shut in. `zone_search.py` is its kernel,
`segments.py` its positions and `zones.py` its memory.

Both carry a proof from one pair of energies to another by the terms in `proofs.py`.
"""
