// The search of an enclosure, with a memory of its own for the proofs that it keeps.

import { LENGTH_TOLERANCE } from "../game/rules.js";
import { MOST_SEGMENTS, PROOF_MARGIN } from "../search/constants.js";
import { loopsOn, newMemory } from "./loops.js";

/** @import { Position } from "../game/position.js" */

/** A segment that can still be drawn, by its two points, the lower first. @typedef {[number, number]} Line */

export class ZoneSearch {
  #loops;

  /** It serves the rules of this position, once it has been `reset`. @param {Position} position */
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

  /** Forget every proof. @param {number} zones how many dear ones to keep: a power of two up to MOST_ZONES */
  reset(zones) {
    this.#loops.resetEnclosures(zones);
  }

  /**
   * The nodes spent, and the plies to the end at most: positive if the mover wins, and 0 if unknown.
   * @param {Position} position @param {number} allowance in nodes
   * @param {Line[]} lines all that are left, within MOST_SEGMENTS and MOST_ENCLOSED_POINTS
   */
  solve({ pen, moverEnergy, nextEnergy }, lines, allowance) {
    const loops = this.#loops;
    for (const [index, [first, second]] of lines.entries()) loops.setLine(index, first, second);
    const plies = loops.solveEnclosure(lines.length, pen, moverEnergy, nextEnergy, allowance);
    return { nodes: loops.nodesSpent(), plies };
  }
}
