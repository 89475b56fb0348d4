// The search's stack, with a frame for each position on the way down.

import { SET_BYTES } from "./sets";
import { Terms } from "./terms";
import { ZONES_END } from "./zones";

const MOST_POINTS = 96;

@unmanaged export class Move {
  /** Of the position after it. */
  key: i64;
  /** The lowest is tried first. */
  cost: f32;
  segment: i32;
}

// A frame's fields take the room of one set. Its three sets follow, and then its moves.
const MOVE_BYTES = 16;
const FRAME_BYTES = 4 * SET_BYTES + MOST_POINTS * MOVE_BYTES;
export const FRAMES_END = ZONES_END + (MOST_POINTS + 2) * FRAME_BYTES;

/** Until it is solved, its terms and its zone are those on which the moves tried so far lose. */
@unmanaged export class Frame extends Terms {
  pen: i32;
  key: i64;
  /** The mover's and the other player's, both refilled, and the squared lengths that they pay for. */
  energy: f64;
  otherEnergy: f64;
  reach: i32;
  otherReach: i32;
  /** How many moves are still to be tried, and the one that is being tried. */
  count: i32;
  segment: i32;
  /** The search's count of nodes when it came here. */
  enteredAt: i32;

  @inline static get root(): Frame {
    return changetype<Frame>(ZONES_END);
  }

  @inline get above(): Frame {
    return changetype<Frame>(changetype<i32>(this) - FRAME_BYTES);
  }

  @inline get below(): Frame {
    return changetype<Frame>(changetype<i32>(this) + FRAME_BYTES);
  }

  /** The segments that can still be drawn. */
  @inline get free(): i32 {
    return changetype<i32>(this) + SET_BYTES;
  }

  @inline get needed(): i32 {
    return this.free + SET_BYTES;
  }

  @inline get barred(): i32 {
    return this.needed + SET_BYTES;
  }

  @inline move(index: i32): Move {
    return changetype<Move>(this.barred + SET_BYTES + index * MOVE_BYTES);
  }
}
