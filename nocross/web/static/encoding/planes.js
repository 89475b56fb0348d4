// The `planes` observation, version 1: a port of nocross/encoding/planes.py.
// docs/observations.md describes every plane.

import { addAll, count, countOutside, has, pointsOf, subtract } from "../game/bitboard.js";
import { segmentPlane } from "./segment-plane.js";

/** @import { Board } from "../game/bitboard.js" */
/** @import { Position } from "../game/position.js" */

const [PEN, ORDER, SEGMENTS, LEGAL, ENERGY, OPPONENT_ENERGY] = [0, 1, 2, 3, 4, 5];
const [NEAR_WALL, FAR_WALL, NEXT_ENERGY, KILL, BLUNDER] = [6, 7, 8, 9, 10];
const [MEAN_ROOM, MOST_ROOM, TOTAL_ROOM, SMALL_ROOMS] = [11, 12, 13, 14];
const [LEAST_NEW_ROOM, LEAST_FAR_ROOM, MOVE_GROUP] = [18, 19, 20];
const [SCARCITY, NEW, FAR, SHARED, SIGHT] = [0, 1, 2, 3, 4];
const [LENGTH, TURN, LONGEST, FOCUS, HEADING] = [5, 6, 7, 8, 9];
const GROUP = 10;
const TIGHT_REPLIES = 5;
const PLANES = MOVE_GROUP + GROUP * (1 + TIGHT_REPLIES);

const SMALL_ROOM_LIMITS = [1, 2, 4, 8];
const TIGHT_ROOM = 12;

/** @param {number} n */
export const planesShape = (n) => [n, n, PLANES];

/** A count squeezed into [0, 1). @param {number} amount */
const plenty = (amount) => amount / (amount + 4);

/** @param {Position} position @param {Float32Array} out all zeros */
export function writePlanes(position, out) {
  const legal = position.legal();
  writeBoard(position, legal, out);
  if (position.moves.length === 0) return;
  const writer = new MoveWriter(position, legal, out);
  for (const move of pointsOf(legal)) writer.writeMove(move);
}

/** @param {Position} position @param {Board} legal @param {Float32Array} out */
function writeBoard(position, legal, out) {
  const { moves, rules } = position;
  const { n, points, x, y } = position.geometry;
  for (const [index, vertex] of moves.entries()) {
    out[vertex * PLANES + ORDER] = 1 / (moves.length - index);
  }
  for (const move of pointsOf(legal)) {
    const across = Math.min(x[move], n - 1 - x[move]);
    const along = Math.min(y[move], n - 1 - y[move]);
    out[move * PLANES + LEGAL] = 1;
    out[move * PLANES + NEAR_WALL] = plenty(Math.min(across, along));
    out[move * PLANES + FAR_WALL] = plenty(Math.max(across, along));
  }
  if (moves.length === 0) return;
  out[position.pen * PLANES + PEN] = 1;
  const segments = segmentPlane(position);
  const mine = position.moverEnergy / rules.Emax;
  const theirs = position.nextEnergy / rules.Emax;
  for (let point = 0; point < points; point++) {
    out[point * PLANES + SEGMENTS] = segments[point];
    out[point * PLANES + ENERGY] = mine;
    out[point * PLANES + OPPONENT_ENERGY] = theirs;
  }
}

/** Writes the planes that describe each legal move of one position. */
class MoveWriter {
  /** @param {Position} position @param {Board} legal @param {Float32Array} out */
  constructor(position, legal, out) {
    this.position = position;
    this.geometry = position.geometry;
    this.legal = legal;
    this.out = out;
    /** What the present line hides from each reply point. @type {(Board | undefined)[]} */
    this.shadows = new Array(this.geometry.points);
    this.hidden = this.geometry.empty();
    this.room = this.geometry.empty();
  }

  /** @param {number} move */
  writeMove(move) {
    const { position, out } = this;
    const at = move * PLANES;
    position.push(move);
    const hidden = position.hidden();
    const replies = subtract(position.affordable(), hidden, this.geometry.empty());
    this.#writeGroup(replies, hidden, this.legal, at + MOVE_GROUP);
    out[at + NEXT_ENERGY] = position.nextEnergy / position.rules.Emax;
    if (count(replies) > 0) this.#writeRooms(replies, at);
    else out[at + KILL] = 1;
    position.pop();
  }

  /**
   * Set `hidden` and `room` to what they would be after a reply to the move just pushed.
   * @param {number} reply @param {number} reach
   */
  #lookFrom(reply, reach) {
    const { position, geometry, hidden, room } = this;
    const previous = position.moves.length - 2;
    this.shadows[reply] ??= position.pathShadow(reply, previous);
    const shadow = this.shadows[reply];
    const { towards, disc } = geometry;
    const back = towards.start(reply, position.pen);
    for (let word = 0; word < hidden.length; word++)
      hidden[word] = shadow[word] | towards.words[back + word];
    position.addSegmentShadow(reply, previous, hidden);
    const affordable = disc.start(reply, reach);
    for (let word = 0; word < room.length; word++)
      room[word] = disc.words[affordable + word] & ~hidden[word];
  }

  /** @param {Board} replies @param {number} at */
  #writeRooms(replies, at) {
    const { position, geometry, out } = this;
    const reach = position.squaredReach(position.nextEnergy);
    const anywhere = geometry.empty();
    const tight = [];
    let [total, most, leastNew, leastFar] = [0, 0, geometry.points, geometry.points];
    for (const reply of pointsOf(replies)) {
      this.#lookFrom(reply, reach);
      addAll(anywhere, this.room);
      const room = count(this.room);
      const fresh = countOutside(this.room, replies);
      const far = countOutside(this.room, geometry.neighbours[reply]);
      total += room;
      most = Math.max(most, room);
      leastNew = Math.min(leastNew, fresh);
      leastFar = Math.min(leastFar, far);
      if (room <= TIGHT_ROOM) {
        tight.push({ room, fresh, far, span: geometry.squaredLength(position.pen, reply), reply });
      }
    }
    out[at + MEAN_ROOM] = plenty(total / count(replies));
    out[at + MOST_ROOM] = plenty(most);
    out[at + TOTAL_ROOM] = plenty(count(anywhere));
    out[at + LEAST_NEW_ROOM] = plenty(leastNew);
    out[at + LEAST_FAR_ROOM] = plenty(leastFar);
    for (const [index, limit] of SMALL_ROOM_LIMITS.entries()) {
      out[at + SMALL_ROOMS + index] = plenty(tight.filter(({ room }) => room <= limit).length);
    }
    // The sort is stable, so ties stay in the order of their actions.
    tight.sort((a, b) => a.room - b.room || a.fresh - b.fresh || a.far - b.far || a.span - b.span);
    if (tight[0]?.room === 0) {
      out[at + BLUNDER] = 1;
      return;
    }
    for (const [rank, { reply }] of tight.slice(0, TIGHT_REPLIES).entries()) {
      this.#lookFrom(reply, reach);
      position.push(reply);
      this.#writeGroup(this.room, this.hidden, replies, at + MOVE_GROUP + GROUP * (1 + rank));
      position.pop();
    }
  }

  /**
   * The segment just pushed and the moves `open` after it. `before` were its alternatives.
   * @param {Board} open @param {Board} hidden @param {Board} before @param {number} at
   */
  #writeGroup(open, hidden, before, at) {
    const { geometry, out } = this;
    const { moves, pen } = this.position;
    const { x, y } = geometry;
    const size = count(open);
    out[at + SCARCITY] = 1 - plenty(size);
    out[at + NEW] = plenty(countOutside(open, before));
    out[at + FAR] = plenty(countOutside(open, geometry.neighbours[pen]));
    out[at + SHARED] = plenty(size - countOutside(open, this.legal));
    out[at + SIGHT] = plenty(geometry.points - count(hidden) - Number(!has(hidden, pen)));
    const start = moves[moves.length - 2];
    const length = geometry.length(start, pen);
    out[at + LENGTH] = plenty(length);
    if (moves.length > 2) {
      const earlier = moves[moves.length - 3];
      const squares = geometry.squaredLength(start, pen) * geometry.squaredLength(start, earlier);
      out[at + TURN] = (1 + geometry.dot(start, pen, earlier) / Math.sqrt(squares)) / 2;
    }
    if (size === 0) return;
    let [sumX, sumY, longest] = [0, 0, 0];
    for (const move of pointsOf(open)) {
      sumX += x[move] - x[pen];
      sumY += y[move] - y[pen];
      longest = Math.max(longest, geometry.squaredLength(pen, move));
    }
    const scale = size * Math.sqrt(longest);
    const along = sumX * (x[pen] - x[start]) + sumY * (y[pen] - y[start]);
    out[at + LONGEST] = plenty(Math.sqrt(longest));
    out[at + FOCUS] = Math.sqrt(sumX * sumX + sumY * sumY) / scale;
    out[at + HEADING] = Math.max(0, 1 + along / (length * scale)) / 2;
  }
}
