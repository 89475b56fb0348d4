// Works out the energies, and how far a proof carries. It mirrors nocross/search/proof/proofs.py,
// as does static/search/proof/proofs.js.

// static/wasm/zone-search.js sets these. The `longestReach` is the square that `energyCap` pays
// for.
export let refill: f64;
export let keptShare: f64;
export let energyCap: f64;
export let longestReach: i32;
export let lengthTolerance: f64;
export let proofMargin: f64;

@inline export function refilled(spare: f64): f64 {
  return min(energyCap, refill + keptShare * spare);
}

/** Return the largest squared length that the energy pays for, as `Position.squaredReach` does. */
@inline export function squaredReach(energy: f64): i32 {
  const limit = energy + lengthTolerance;
  const reach = i32(min(limit * limit, f64(longestReach)));
  if (sqrt(f64(reach)) > limit) return reach - 1;
  return reach < longestReach && sqrt(f64(reach + 1)) <= limit ? reach + 1 : reach;
}

/** Return what has to be left over to be refilled to `energy`. */
@inline function spareFor(energy: f64): f64 {
  return (energy - refill) / max(keptShare, 1e-300);
}

/**
 * A proof holds while the winner has at least `least` energy and the loser at most `most`, and the
 * game then ends within `plies`.
 */
@unmanaged export class Terms {
  least: f64;
  most: f64;
  plies: i32;

  @inline copyTerms(source: Terms): void {
    this.least = source.least;
    this.most = source.most;
    this.plies = source.plies;
  }

  /**
   * Set the terms on which the mover has no move: the shortest segment at the pen costs too much.
   */
  @inline setStuck(shortest: f64): void {
    this.least = 0;
    this.most = shortest - proofMargin;
    this.plies = 0;
  }

  /** Set the terms on which the mover wins by a move, after which the proof `after` holds. */
  @inline setWinningMove(length: f64, after: Terms): void {
    this.least = length + max(spareFor(after.least * (1 + proofMargin)), 0);
    this.most = after.most;
    this.plies = after.plies + 1;
  }

  /** Narrow the terms of a loss, for one more move that loses by the proof `after`. */
  @inline addLosingMove(length: f64, after: Terms): void {
    if (after.most < energyCap) {
      this.most = min(this.most, length + spareFor(after.most * (1 - proofMargin)));
    }
    this.least = max(this.least, after.least);
    this.plies = max(this.plies, after.plies + 1);
  }
}
