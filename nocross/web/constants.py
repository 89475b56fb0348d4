"""The numbers that the client's search, review and network take from Python's."""

from nocross.encoding import compact
from nocross.game.engine import MAX_POINTS
from nocross.inference import program
from nocross.search.guided import enclosures, expansion, puct, search, short_wins, simulation
from nocross.search.proof import estimates, proof_number, proofs, segments, zone_search, zones
from nocross.study import adviser, verdicts
from nocross.study.analyse import COMPILED_GLANCE, GLANCE
from nocross.study.game_review import (
    LEAST_BETTER_CHANCE,
    MISTAKE_COST,
    NODES_SHARE,
    SECOND_LOOK,
    SOLVER_WORK,
    SUREST_ESTIMATE,
)

# Under the names that static/search/constants.js exports.
SHARED_CONSTANTS = {
    "BLUNDER_PLIES": short_wins.BLUNDER_PLIES,
    "CANDIDATES": adviser.CANDIDATES,
    "COMPILED_GLANCE": COMPILED_GLANCE,
    "COMPILED_ROUND": search.COMPILED_ROUND,
    "COUNT": program.COUNT,
    "DENSE": program.DENSE,
    "DISTRESS": puct.DISTRESS,
    "EXPLORATION": puct.EXPLORATION,
    "FEW_REPLIES": compact.FEW_REPLIES,
    "GLANCE": GLANCE,
    "HISTORY_DECAY": estimates.HISTORY_DECAY,
    "HISTORY_WEIGHT": estimates.HISTORY_WEIGHT,
    "LEAST_BATCHES": search.LEAST_BATCHES,
    "LEAST_BETTER_CHANCE": LEAST_BETTER_CHANCE,
    "LEAST_CANDIDATE_SHARE": adviser.LEAST_SHARE,
    "LEAST_NODES": enclosures.LEAST_NODES,
    "LEAST_PRIOR": float(expansion.LEAST_PRIOR),
    "LEAST_ZONES": enclosures.LEAST_ZONES,
    "LOSS_WEIGHT": estimates.LOSS_WEIGHT,
    "MAX_POINTS": MAX_POINTS,
    "MISTAKE_COST": MISTAKE_COST,
    "MOST_ENCLOSED_POINTS": zone_search.MOST_POINTS,
    "MOST_LEAVES_PER_BATCH": search.MOST_LEAVES_PER_BATCH,
    "MOST_NODES_PER_TRY": enclosures.MOST_NODES_PER_TRY,
    "MOST_POINTS_IN_PLAY": estimates.MOST_POINTS_IN_PLAY,
    "MOST_SEGMENTS": segments.MOST_SEGMENTS,
    "MOST_ZONES": zones.MOST_ZONES,
    "NARROW_REPLIES": short_wins.NARROW_REPLIES,
    "NODES_PER_ROUND": enclosures.NODES_PER_ROUND,
    "NODES_PER_SIMULATION": enclosures.NODES_PER_SIMULATION,
    "NODES_PER_VISIT": enclosures.NODES_PER_VISIT,
    "NODES_PER_ZONE": enclosures.NODES_PER_ZONE,
    "NOWHERE": program.NOWHERE,
    "PATIENCE": proof_number.PATIENCE,
    "PLAYOUTS": simulation.PLAYOUTS,
    "POOL": program.POOL,
    "PROOF_MARGIN": proofs.MARGIN,
    "ROOTS_PER_FACTOR_E": enclosures.ROOTS_PER_FACTOR_E,
    "SECOND_LOOK": SECOND_LOOK,
    "SOLVER_FAILURES": verdicts.FAILURES,
    "SOLVER_NODES_SHARE": NODES_SHARE,
    "SOLVER_WORK": SOLVER_WORK,
    "SUREST_ESTIMATE": SUREST_ESTIMATE,
    "VIRTUAL_LOSS": puct.VIRTUAL_LOSS,
    "WORK_PER_POINT": estimates.WORK_PER_POINT,
}
