// The loops over boards that the `compact` observation spends its time in, written out for one
// board size. Points are numbers, and boards are addresses in the memory of survey-tables.js.

import {
  advance,
  and,
  choose,
  countBits,
  doWhile,
  instantiated,
  isAtMost,
  isBelow,
  Long,
  load,
  minus,
  plus,
  repeatWhile,
  store,
  times,
  VECTOR_BYTES,
  Vector,
  xor,
} from "./assembler.js";

/** @import { Body, Code, Locals, Operand } from "./assembler.js" */
/** @import { SurveyTables } from "./survey-tables.js" */

/** A board as each of its vectors. @typedef {(index: number) => Code} Board */

export const TIGHT_ROOM = 6; // a reply that leaves at most so many moves is tight

/** @param {Operand} address @returns {Board} */
const at = (address) => (index) => Vector.load(address, index);
/** @param {(...vectors: Code[]) => Code} operation @returns {(...boards: Board[]) => Board} */
const onBoards =
  (operation) =>
  (...boards) =>
  (index) =>
    operation(...boards.map((board) => board(index)));
const [both, either, without] = [Vector.and, Vector.or, Vector.without].map(onBoards);

/** @param {SurveyTables} tables */
export function surveyLoops({ arrays, geometry, memory, nearby, vectors }) {
  const indices = [...Array(vectors).keys()];
  const boardBytes = vectors * VECTOR_BYTES;
  /** @param {Int32Array} array @param {Operand} index */
  const cell = (array, index) => plus(times(index, 4), array.byteOffset);
  /** @param {Operand} boards @param {Operand} index */
  const nth = (boards, index) => plus(times(index, boardBytes), boards);
  /** @param {Operand} address @param {Board} board */
  const write = (address, board) =>
    indices.map((index) => Vector.store(address, index, board(index)));
  /** @param {Locals} locals @param {Board} board */
  const size = ({ vector }, board) => {
    const bits = vector();
    return plus(...indices.map((index) => [bits.set(board(index)), Vector.countBits(bits)]));
  };

  // The compiler works out a repeated address only once.
  /** @param {Code} a @param {Code} b */
  const leftOf = (a, b) => at(nth(arrays.leftOf.byteOffset, plus(times(a, geometry.points), b)));
  /** The whole direction from `a` towards `b`. Along a line, points only rise or only fall. @param {Code} a @param {Code} b */
  const towards = (a, b) =>
    both(leftOf(a, b), leftOf(b, a), at(nth(arrays.onwards.byteOffset, plus(a, a, isBelow(a, b)))));

  /** As `Geometry.shade`: code to run, and then the shadow. @param {Locals} locals @param {Code} eye @param {Code} a @param {Code} b @returns {[Code, Board]} */
  function segmentShadow({ integer }, eye, a, b) {
    const [turn, left, right] = [integer(), integer(), integer()];
    /** @param {Int32Array} axis @param {Code} point */
    const step = (axis, point) => minus(load(cell(axis, point)), load(cell(axis, eye)));
    const { x, y } = arrays;
    const setUp = [
      turn.set(minus(times(step(x, a), step(y, b)), times(step(y, a), step(x, b)))),
      right.set(choose(a, b, isBelow(0, turn))),
      left.set(choose(b, a, isAtMost(0, turn))),
    ];
    return [setUp, both(leftOf(eye, right), leftOf(left, eye), leftOf(left, right))];
  }

  /** From the eye's shadow at a vertex of `path`, write those at the later ones. @type {Body} */
  function shadeLine(locals, eye, shadow, vertex, last) {
    const [a, b, next] = [locals.integer(), locals.integer(), locals.integer()];
    const [setUp, newShadow] = segmentShadow(locals, eye, a, b);
    const addSegment = [
      a.set(load(cell(arrays.path, vertex))),
      advance(vertex, 1),
      b.set(load(cell(arrays.path, vertex))),
      setUp,
      next.set(nth(shadow, geometry.points)),
      write(next, either(at(shadow), newShadow)),
      shadow.set(next),
    ];
    return [doWhile(addSegment, isBelow(vertex, last)), shadow];
  }

  /**
   * Write the replies to a move, and return how many there are. `counts` gets the points in sight,
   * the replies that are not `near`, and those that are not legal moves now.
   * @type {Body}
   */
  function findReplies(locals, pen, move, shadow, discs, near, replies) {
    const [anyReply, board, legal] = [arrays.anyReply, arrays.board, arrays.legal].map(
      (array) => array.byteOffset,
    );
    return [
      write(replies, without(at(board), at(shadow), towards(move, pen))),
      store(cell(arrays.counts, 0), size(locals, at(replies))),
      write(replies, both(at(replies), at(nth(discs, move)))),
      write(anyReply, either(at(anyReply), at(replies))),
      store(cell(arrays.counts, 1), size(locals, without(at(replies), at(nth(near, move))))),
      store(cell(arrays.counts, 2), size(locals, without(at(replies), at(legal)))),
      size(locals, at(replies)),
    ];
  }

  /** List in `tight` the replies that may be so, by what they keep nearby, and return how many. @type {Body} */
  function listSuspects({ integer, long }, pen, move, replies, nearbyDisc) {
    const [count, reply, first, leftOfMove] = [integer(), integer(), integer(), integer()];
    const bits = long();
    const suspects = arrays.suspects.byteOffset;
    const onLeft = both(at(arrays.suspectsOnLeft.byteOffset), at(leftOfMove));
    const onRight = without(at(arrays.suspectsOnRight.byteOffset), at(leftOfMove));
    /** @param {Int32Array} halfPlanes @param {Code} point */
    const side = (halfPlanes, point) => {
      const step = minus(load(cell(arrays.places, point)), load(cell(arrays.places, reply)));
      return load(cell(halfPlanes, plus(step, nearby.noDirection)));
    };
    // The move hides no more than the angle that it spans.
    const angle = and(
      side(arrays.nearbyLeft, first),
      side(arrays.nearbyRight, xor(pen, move, first)),
    );
    const kept = and(load(cell(arrays.seenNearby, reply)), xor(nearbyDisc, and(nearbyDisc, angle)));
    const longs = Array.from({ length: Math.ceil(geometry.points / 64) }, (_, index) => [
      bits.set(Long.load(suspects + 8 * index)),
      repeatWhile(Long.isNotZero(bits), [
        reply.set(plus(Long.lowestBit(bits), 64 * index)),
        first.set(choose(pen, move, Long.bit(Long.load(plus(leftOfMove, 8 * index)), reply))),
        store(cell(arrays.tight, count), reply),
        advance(count, isAtMost(countBits(kept), TIGHT_ROOM)),
        bits.set(Long.withoutLowestBit(bits)),
      ]),
    ]);
    return [
      leftOfMove.set(nth(arrays.leftOf.byteOffset, plus(times(pen, geometry.points), move))),
      write(suspects, both(at(replies), either(onLeft, onRight))),
      longs,
      count,
    ];
  }

  /** Keep in `tight` those of its first replies that are so, with their `rooms`, and return how many. @type {Body} */
  function keepTight(locals, pen, move, suspects, shadows, discs) {
    const [index, count, reply, room] = [0, 1, 2, 3].map(() => locals.integer());
    const [setUp, newShadow] = segmentShadow(locals, reply, pen, move);
    const hidden = either(at(nth(shadows, reply)), newShadow, towards(reply, move));
    const look = [
      reply.set(load(cell(arrays.tight, index))),
      setUp,
      room.set(nth(arrays.rooms.byteOffset, count)),
      write(room, without(at(nth(discs, reply)), hidden)),
      store(cell(arrays.tight, count), reply),
      advance(count, isAtMost(size(locals, at(room)), TIGHT_ROOM)),
      advance(index, 1),
    ];
    return [repeatWhile(isBelow(index, suspects), look), count];
  }

  return instantiated({ shadeLine, findReplies, listSuspects, keepTight }, memory);
}
