// The numbers that the search, the review and the network share with Python.
// Building the site declares FROM_PYTHON above; nocross/web/constants.py says where each is from.

export const {
  BLUNDER_PLIES,
  CANDIDATES,
  COMPILED_GLANCE,
  DISTRESS,
  ENCLOSED_POINTS,
  ENDGAME_NODES_A_SIMULATION,
  ENDGAME_TIME_SHARE,
  EXPLORATION,
  FEW_REPLIES,
  GLANCE,
  LANES,
  LEAST_BATCHES,
  LEAST_CANDIDATE_SHARE,
  LEAST_PRIOR,
  MISTAKE_COST,
  MOST_LEAVES_A_BATCH,
  NARROW_REPLIES,
  PATIENCE,
  PLAYOUTS,
  PROOF_MARGIN,
  SOLVER_FAILURES,
  SOLVER_NODES_SHARE,
  SOLVER_WORK,
  SUREST_ESTIMATE,
  VIRTUAL_LOSS,
  // @ts-expect-error: declared by the build
} = /** @type {Record<string, number>} */ (FROM_PYTHON);
