// How far a proof carries, and the table that remembers proofs: a port of
// nocross/search/proof/proofs.py, without its deadlines.

import { PROOF_MARGIN } from "../constants.js";

/** @import { Rules } from "../../game/rules.js" */

const WAYS = 4;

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

  /** @param {number} index @param {Terms} source @param {number} from */
  copy(index, source, from) {
    this.least[index] = source.least[from];
    this.most[index] = source.most[from];
    this.plies[index] = source.plies[from];
  }

  /** The mover cannot afford the nearest point in sight. @param {number} index @param {number} nearest its distance */
  setStuck(index, nearest) {
    this.least[index] = 0;
    this.most[index] = nearest - PROOF_MARGIN;
    this.plies[index] = 0;
  }

  /**
   * The mover wins by a move, after which the proof `after` holds.
   * @param {number} index @param {Rules} rules @param {number} length @param {number} after
   */
  setWinningMove(index, rules, length, after) {
    const spare = spareFor(rules, this.least[after] * (1 + PROOF_MARGIN));
    this.least[index] = length + Math.max(spare, 0);
    this.most[index] = this.most[after];
    this.plies[index] = this.plies[after] + 1;
  }

  /**
   * One more of the mover's moves loses, by the proof `after`.
   * @param {number} index @param {Rules} rules @param {number} length @param {number} after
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

/** What has to be left over to be refilled to `energy`. @param {Rules} rules @param {number} energy */
const spareFor = ({ m, alpha }, energy) => (energy - m) / Math.max(alpha, 1e-300);

export class ProofTable {
  /** @param {number} slots a power of two */
  constructor(slots) {
    this.terms = new Terms(slots);
    this.keys = new Int32Array(2 * slots);
    /** 0 in an empty slot. */
    this.work = new Float32Array(slots);
    this.moverWins = new Uint8Array(slots);
  }

  /**
   * The index of a proof that settles a position, or -1.
   * @param {number} low @param {number} high @param {number} energy the mover's @param {number} otherEnergy
   */
  recall(low, high, energy, otherEnergy) {
    const { least, most } = this.terms;
    const first = low & (this.work.length - WAYS);
    for (let index = first; index < first + WAYS; index++) {
      if (!this.#holds(index, low, high)) continue;
      const wins = this.moverWins[index] === 1;
      const isCovered =
        least[index] <= (wins ? energy : otherEnergy) &&
        most[index] >= (wins ? otherEnergy : energy);
      if (isCovered) return index;
    }
    return -1;
  }

  /**
   * Store a proof in the place of a weaker one, or else of the one that took least work.
   * @param {number} low @param {number} high @param {number} moverWins 1 or 0
   * @param {Terms} source @param {number} from @param {number} spent
   */
  remember(low, high, moverWins, source, from, spent) {
    const { terms, work } = this;
    const first = low & (work.length - WAYS);
    let slot = first;
    let worth = Math.max(spent, 1);
    for (let index = first; index < first + WAYS; index++) {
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

  /** @param {number} index @param {number} low @param {number} high */
  #holds(index, low, high) {
    return (
      this.keys[2 * index] === low && this.keys[2 * index + 1] === high && this.work[index] > 0
    );
  }
}
