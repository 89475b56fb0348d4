// Says how far a proof carries, and remembers proofs. It mirrors nocross/search/proof/proofs.py,
// but has no limits on the number of plies.
//
// More energy never hurts a player, so a proof that was found at one pair of energies holds for a
// whole range of them. That range is called its terms.

import { PROOF_MARGIN } from "../constants.js";

/** @import { Rules } from "../../game/rules.js" */

export const NO_PROOF = -1;
const SLOTS_PER_BUCKET = 4;
const LEAST_ALPHA = 1e-300; // stands in for 0 as a divisor

/**
 * A proof holds while the winner has at least `least` energy and the loser at most `most`, and the
 * game then ends within `plies`. Each index is one proof's.
 */
export class Terms {
  /** @param {number} size */
  constructor(size) {
    this.least = new Float64Array(size);
    this.most = new Float64Array(size);
    this.plies = new Int16Array(size);
  }

  /**
   * @param {number} index
   * @param {Terms} source
   * @param {number} from
   */
  copy(index, source, from) {
    this.least[index] = source.least[from];
    this.most[index] = source.most[from];
    this.plies[index] = source.plies[from];
  }

  /**
   * Set the terms on which the mover has no move: the nearest point in sight costs too much.
   * @param {number} index
   * @param {number} nearest its distance
   */
  setStuck(index, nearest) {
    this.least[index] = 0;
    this.most[index] = nearest - PROOF_MARGIN;
    this.plies[index] = 0;
  }

  /**
   * Set the terms on which the mover wins by a move, after which the proof `after` holds.
   * @param {number} index
   * @param {Rules} rules
   * @param {number} length
   * @param {number} after
   */
  setWinningMove(index, rules, length, after) {
    const spare = spareFor(rules, this.least[after] * (1 + PROOF_MARGIN));
    this.least[index] = length + Math.max(spare, 0);
    this.most[index] = this.most[after];
    this.plies[index] = this.plies[after] + 1;
  }

  /**
   * Narrow the terms of a loss, for one more move that loses by the proof `after`.
   * @param {number} index
   * @param {Rules} rules
   * @param {number} length
   * @param {number} after
   */
  addLosingMove(index, rules, length, after) {
    const { least, most, plies } = this;
    if (most[after] < rules.Emax) {
      const limit = length + spareFor(rules, most[after] * (1 - PROOF_MARGIN));
      most[index] = Math.min(most[index], limit);
    }
    least[index] = Math.max(least[index], least[after]);
    plies[index] = Math.max(plies[index], plies[after] + 1);
  }
}

/**
 * Return what has to be left over to be refilled to `energy`.
 * @param {Rules} rules
 * @param {number} energy
 */
const spareFor = ({ m, alpha }, energy) => (energy - m) / Math.max(alpha, LEAST_ALPHA);

/** The table keeps proofs by a position's key, whose two halves are `low` and `high`. */
export class ProofTable {
  /** @param {number} slots a power of two */
  constructor(slots) {
    this.terms = new Terms(slots);
    this.keys = new Int32Array(2 * slots);
    /** Each proof took so many visits. An empty slot has 0. */
    this.work = new Float32Array(slots);
    this.moverWins = new Uint8Array(slots);
  }

  /**
   * Return the index of a proof that settles a position, or NO_PROOF.
   * @param {number} low
   * @param {number} high
   * @param {number} energy the mover's
   * @param {number} otherEnergy
   */
  recall(low, high, energy, otherEnergy) {
    const { least, most } = this.terms;
    const first = this.#bucketOf(low);
    for (let index = first; index < first + SLOTS_PER_BUCKET; index++) {
      if (!this.#holds(index, low, high)) continue;
      const wins = this.moverWins[index] === 1;
      const winnersEnergy = wins ? energy : otherEnergy;
      const losersEnergy = wins ? otherEnergy : energy;
      if (least[index] <= winnersEnergy && most[index] >= losersEnergy) return index;
    }
    return NO_PROOF;
  }

  /**
   * Store a proof in the place of a weaker one, or else of the one that took least work.
   * @param {number} low
   * @param {number} high
   * @param {number} moverWins 1 or 0
   * @param {Terms} source
   * @param {number} from
   * @param {number} spent
   */
  remember(low, high, moverWins, source, from, spent) {
    const { terms, work } = this;
    const first = this.#bucketOf(low);
    let slot = first;
    let worth = Math.max(spent, 1);
    for (let index = first; index < first + SLOTS_PER_BUCKET; index++) {
      const isWeaker =
        this.#holds(index, low, high) &&
        this.moverWins[index] === moverWins &&
        source.least[from] <= terms.least[index] &&
        source.most[from] >= terms.most[index] &&
        source.plies[from] <= terms.plies[index];
      if (isWeaker) {
        slot = index;
        worth = Math.max(worth, work[index]);
        break;
      }
      if (work[index] < work[slot]) slot = index;
    }
    this.keys[2 * slot] = low;
    this.keys[2 * slot + 1] = high;
    this.moverWins[slot] = moverWins;
    work[slot] = worth;
    terms.copy(slot, source, from);
  }

  /**
   * Return the first of the slots that a key may use.
   * @param {number} low
   */
  #bucketOf(low) {
    return low & (this.work.length - SLOTS_PER_BUCKET);
  }

  /**
   * Return whether a slot has a proof for this key.
   * @param {number} index
   * @param {number} low
   * @param {number} high
   */
  #holds(index, low, high) {
    return (
      this.keys[2 * index] === low && this.keys[2 * index + 1] === high && this.work[index] > 0
    );
  }
}
