// The search's stack has a frame for each position on the way down.

import { SET_BYTES } from "./sets";
import { Terms } from "./terms";
import { ZONES_END } from "./zones";

const MOST_POINTS = 96;

@unmanaged export class Move {
  /** This is the key of the position after the move. */
  key: i64;
  /** The move with the lowest cost is tried first. */
  cost: f32;
  /** This is the number of the segment that the move draws. */
  segment: i32;
}

// A frame's fields take the space of one set. Its three sets follow, and then its moves.
const MOVE_BYTES = 16;
const FRAME_BYTES = 4 * SET_BYTES + MOST_POINTS * MOVE_BYTES;
export const FRAMES_END = ZONES_END + (MOST_POINTS + 2) * FRAME_BYTES;

/**
 * Until a frame is solved, its terms and its zone are those on which the moves tried so far lose.
 */
@unmanaged export class Frame extends Terms {
  /** This is the point that the pen is at. */
  pen: i32;
  /** Zones that may fit the position are found under this key. */
  key: i64;
  /** These are the mover's energy and the other player's, both refilled. */
  energy: f64;
  otherEnergy: f64;
  /** These are the squared lengths that those energies pay for. */
  reach: i32;
  otherReach: i32;
  /** So many moves are still to be tried. */
  count: i32;
  /** This is the move that is being tried. */
  segment: i32;
  /** This was the search's count of nodes when it came here. */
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

  /** These segments can still be drawn. */
  @inline get free(): i32 {
    return changetype<i32>(this) + SET_BYTES;
  }

  /** The winner draws these segments, so they must be free. */
  @inline get needed(): i32 {
    return this.free + SET_BYTES;
  }

  /** These segments would give the loser another move, so they must be gone. */
  @inline get barred(): i32 {
    return this.needed + SET_BYTES;
  }

  @inline move(index: i32): Move {
    return changetype<Move>(this.barred + SET_BYTES + index * MOVE_BYTES);
  }
}
