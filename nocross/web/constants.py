"""The numbers that the client's search, review and network take from Python's."""

from nocross.encoding import compact
from nocross.inference.floats import LANES
from nocross.search.guided import endgame, expansion, puct, search, short_wins, simulation
from nocross.search.proof import proofs, prover
from nocross.study import adviser, verdicts
from nocross.study.analyse import _COMPILED_GLANCE, _GLANCE
from nocross.study.review import _NODES_SHARE, _SOLVER_WORK, _SUREST_ESTIMATE, MISTAKE_COST

# Under the names that static/search/constants.js exports.
SHARED_CONSTANTS = {
    "BLUNDER_PLIES": puct.BLUNDER_PLIES,
    "CANDIDATES": adviser._CANDIDATES,
    "COMPILED_GLANCE": _COMPILED_GLANCE.simulations,
    "DISTRESS": puct.DISTRESS,
    "ENCLOSED_POINTS": endgame.ENCLOSED_POINTS,
    "ENDGAME_NODES_A_SIMULATION": endgame._NODES_A_SIMULATION,
    "ENDGAME_TIME_SHARE": endgame._TIME_SHARE,
    "EXPLORATION": puct.EXPLORATION,
    "FEW_REPLIES": compact._FEW_REPLIES,
    "GLANCE": _GLANCE.simulations,
    "LANES": LANES,
    "LEAST_BATCHES": search._LEAST_BATCHES,
    "LEAST_CANDIDATE_SHARE": adviser._LEAST_SHARE,
    "LEAST_PRIOR": float(expansion._LEAST_PRIOR),
    "MISTAKE_COST": MISTAKE_COST,
    "MOST_LEAVES_A_BATCH": search._MOST_LEAVES_A_BATCH,
    "NARROW_REPLIES": short_wins.NARROW_REPLIES,
    "PATIENCE": prover.PATIENCE,
    "PLAYOUTS": simulation.PLAYOUTS,
    "PROOF_MARGIN": proofs._MARGIN,
    "SOLVER_FAILURES": verdicts._FAILURES,
    "SOLVER_NODES_SHARE": _NODES_SHARE,
    "SOLVER_WORK": _SOLVER_WORK,
    "SUREST_ESTIMATE": _SUREST_ESTIMATE,
    "VIRTUAL_LOSS": puct.VIRTUAL_LOSS,
}
