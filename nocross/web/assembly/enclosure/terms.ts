// The energies, and how far a proof carries: a port of nocross/search/proof/proofs.py.

// static/wasm/zone-search.js sets these. The `longestReach` is the square that `energyCap` pays for.
export let refill: f64, keptShare: f64, energyCap: f64, longestReach: i32;
export let lengthTolerance: f64, proofMargin: f64;

@inline export function refilled(spare: f64): f64 {
  return min(energyCap, refill + keptShare * spare);
}

/** As `Position.squaredReach`. */
@inline export function squaredReach(energy: f64): i32 {
  const limit = energy + lengthTolerance;
  const reach = i32(min(limit * limit, f64(longestReach)));
  if (sqrt(f64(reach)) > limit) return reach - 1;
  return reach < longestReach && sqrt(f64(reach + 1)) <= limit ? reach + 1 : reach;
}

/** What has to be left over to be refilled to `energy`. */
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

  /** The mover cannot afford the shortest segment that is left at the pen. */
  @inline setStuck(shortest: f64): void {
    this.least = 0;
    this.most = shortest - proofMargin;
    this.plies = 0;
  }

  /** The mover wins by a move, after which the proof `after` holds. */
  @inline setWinningMove(length: f64, after: Terms): void {
    this.least = length + max(spareFor(after.least * (1 + proofMargin)), 0);
    this.most = after.most;
    this.plies = after.plies + 1;
  }

  /** One more of the mover's moves loses, by the proof `after`. */
  @inline addLosingMove(length: f64, after: Terms): void {
    if (after.most < energyCap) {
      this.most = min(this.most, length + spareFor(after.most * (1 - proofMargin)));
    }
    this.least = max(this.least, after.least);
    this.plies = max(this.plies, after.plies + 1);
  }
}
