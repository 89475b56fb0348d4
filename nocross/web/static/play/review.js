// Going back over a finished game.

import { actor } from "../game/position.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Position } from "../game/position.js" */

/**
 * What the search makes of a position. `chance` is player 0's, where it is known.
 * @typedef {{best: number | null, chance: number | null, winner: number | null}} Finding
 */

const SECONDS_A_POSITION = 0.08;
const TURNING_POINT = 0.2; // the chance that a move has to lose

export class Review {
  /** @param {Position} game */
  constructor(game) {
    this.game = game;
    /** The move on show. */
    this.index = game.moves.length - 1;
    /** After each move. @type {(Finding | undefined)[]} */
    this.findings = game.moves.map(() => undefined);
    const winner = 1 - game.mover;
    this.findings[this.index] = { best: null, chance: 1 - winner, winner };
  }

  /**
   * Fill in the findings from the end, which is where games are decided.
   * @param {Engine} engine @param {AbortSignal} signal @param {() => void} onFinding
   */
  async analyse(engine, signal, onFinding) {
    for (let index = this.findings.lastIndexOf(undefined); index >= 0; index--) {
      const position = this.game.copy(index + 1);
      const verdict = await engine.analyse(position, SECONDS_A_POSITION, signal);
      if (!verdict) return;
      const { move, chance, winner } = verdict;
      const isKnown = winner !== null || engine.offersEstimate(position.rules);
      const first = position.mover === 0 ? chance : 1 - chance;
      this.findings[index] = { best: move, chance: isKnown ? first : null, winner };
      onFinding();
    }
  }

  /** What the search would have played, if this move lost much ground. @param {number} index */
  betterMove(index) {
    const [before, after] = [this.findings[index - 1], this.findings[index]];
    if (!before || !after || before.best === this.game.moves[index]) return null;
    const gain = (after.chance ?? 0.5) - (before.chance ?? 0.5);
    return (actor(index) === 0 ? -gain : gain) >= TURNING_POINT ? before.best : null;
  }
}
