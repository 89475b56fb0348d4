// Runs the search of assembly/enclosure/search.ts, in a memory of its own for the proofs that it
// keeps.

import { LENGTH_TOLERANCE } from "../game/rules.js";
import { MOST_SEGMENTS, PROOF_MARGIN } from "../search/constants.js";
import { loopsOn, newMemory } from "./loops.js";

/** @import { Position } from "../game/position.js" */

/**
 * A sight line is a segment that can still be drawn.
 * @typedef {[lowerPoint: number, higherPoint: number]} SightLine
 */

export class ZoneSearch {
  #loops;

  /**
   * Make a search for the rules of this position. It must be `reset` before its first use.
   * @param {Position} position
   */
  constructor(position) {
    const { n, m, alpha, Emax } = position.rules;
    const bytes = loopsOn(newMemory(0)).enclosureBytes();
    this.#loops = loopsOn(newMemory(bytes), {
      side: n,
      refill: m,
      keptShare: alpha,
      energyCap: Emax,
      longestReach: position.squaredReach(Emax),
      lengthTolerance: LENGTH_TOLERANCE,
      proofMargin: PROOF_MARGIN,
    });
    for (let count = 1; count <= MOST_SEGMENTS; count++) {
      this.#loops.setLogarithm(count, Math.log(count));
    }
  }

  /**
   * Forget every proof.
   * @param {number} zones how many dear ones to keep: a power of two up to MOST_ZONES
   */
  reset(zones) {
    this.#loops.resetEnclosures(zones);
  }

  /**
   * Search an enclosure, and return the `nodes` that were spent and the most `plies` to the end.
   * Those are positive if the mover wins, negative if not, and 0 if that is unknown.
   * @param {Position} position
   * @param {SightLine[]} lines all that are left, within MOST_SEGMENTS and MOST_ENCLOSED_POINTS
   * @param {number} allowance in nodes
   */
  solve({ pen, moverEnergy, nextEnergy }, lines, allowance) {
    const loops = this.#loops;
    for (const [index, [first, second]] of lines.entries()) loops.setLine(index, first, second);
    const plies = loops.solveEnclosure(lines.length, pen, moverEnergy, nextEnergy, allowance);
    return { nodes: loops.nodesSpent(), plies };
  }
}
