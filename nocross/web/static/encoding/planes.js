// The `planes` observation, version 1, which docs/observations.md describes. It mirrors
// nocross/encoding/planes.py. A reply's room is the set of moves that are left after it.

import { NUMBER_BYTES } from "../wasm/loops.js";
import { MEASURE, MEASURES_PER_REPLY, SUM } from "../wasm/survey-tables.js";
import { NEAR, squashed, writeLineAndMoves } from "./compact.js";
import { segmentPlane } from "./flat.js";

/** @import { Position } from "../game/position.js" */
/** @import { Survey } from "./compact.js" */
/** @import { BoardPlanes } from "./rows.js" */

// These are the places in a point's row.
const PEN = 0;
const ORDER = 1;
const SEGMENTS = 2;
const LEGAL = 3;
const ENERGY = 4;
const OPPONENT_ENERGY = 5;
const NEAR_WALL = 6;
const FAR_WALL = 7;
const NEXT_ENERGY = 8;
const KILL = 9;
const BLUNDER = 10;
const MEAN_ROOM = 11;
const MOST_ROOM = 12;
const TOTAL_ROOM = 13;
const SMALL_ROOMS = 14; // the first of a plane for each of SMALL_ROOM_LIMITS
const LEAST_NEW_ROOM = 18;
const LEAST_FAR_ROOM = 19;
const MOVE_GROUP = 20;

// The row ends with a group for the move and one for each of its tightest replies. These are the
// places in a group.
const SCARCITY = 0;
const NEW = 1;
const FAR = 2;
const SHARED = 3;
const SIGHT = 4;
const LENGTH = 5;
const TURN = 6;
const LONGEST = 7;
const FOCUS = 8;
const HEADING = 9;
const PLANES_PER_GROUP = 10;

const TIGHT_REPLIES = 5;
const PLANES = MOVE_GROUP + PLANES_PER_GROUP * (1 + TIGHT_REPLIES);

const SMALL_ROOM_LIMITS = [1, 2, 4, 8];
const TIGHT_ROOM = 12; // a reply that leaves at most so many moves is tight
const KEY_BASE = 2048; // more than any count or squared length

/** These are the keys of the tightest replies so far, in ascending order. */
const tightest = new Float64Array(TIGHT_REPLIES);

/**
 * Pack five counts as the digits of one number, so that replies sort by them in this order.
 * @param {number} room
 * @param {number} fresh
 * @param {number} far
 * @param {number} span the reply's squared length
 * @param {number} nth its index among the replies
 */
const tightnessKey = (room, fresh, far, span, nth) =>
  (((room * KEY_BASE + fresh) * KEY_BASE + far) * KEY_BASE + span) * KEY_BASE + nth;

/**
 * Return a key's last digit. The operator `%` is slow on numbers this large.
 * @param {number} key
 */
const replyIndexOf = (key) => key - KEY_BASE * Math.floor(key / KEY_BASE);

/** Any key below this is that of a reply which leaves no room. */
const LEAST_KEY_WITH_ROOM = tightnessKey(1, 0, 0, 0, 0);

/** @type {BoardPlanes} */
export const PLANES_BOARD = {
  planes: PLANES,
  picturePlanes: LEGAL + 1,
  movePlanes: PLANES,

  writePicture(position, survey, out, depth) {
    writeLineAndMoves(position, survey, out, depth, ORDER, LEGAL);
    if (position.moves.length === 0) return;
    out[position.pen * depth + PEN] = 1;
    const segments = segmentPlane(position);
    for (let point = 0; point < segments.length; point++) {
      out[point * depth + SEGMENTS] = segments[point];
    }
  },

  writeRows(position, survey, out) {
    const { n, x, y } = position.geometry;
    const segments = segmentPlane(position);
    out.fill(0, 0, survey.count * PLANES);
    writeEnergies(position, survey.count, out);
    for (let index = 0; index < survey.count; index++) {
      const move = survey.moves[index];
      const at = index * PLANES;
      const across = Math.min(x[move], n - 1 - x[move]);
      const along = Math.min(y[move], n - 1 - y[move]);
      out[at + SEGMENTS] = segments[move];
      out[at + LEGAL] = 1;
      out[at + NEAR_WALL] = squashed(Math.min(across, along));
      out[at + FAR_WALL] = squashed(Math.max(across, along));
      if (position.moves.length > 0) writeMove(position, survey, index, out);
    }
  },
};

/**
 * Write both energies to so many rows. An observation has them at every point.
 * @param {Position} position
 * @param {number} rows
 * @param {Float32Array} out
 */
export function writeEnergies({ moves, moverEnergy, nextEnergy, rules }, rows, out) {
  if (moves.length === 0) return;
  for (let at = 0; at < rows * PLANES; at += PLANES) {
    out[at + ENERGY] = moverEnergy / rules.Emax;
    out[at + OPPONENT_ENERGY] = nextEnergy / rules.Emax;
  }
}

/**
 * Write the planes that look at a move's replies.
 * @param {Position} position
 * @param {Survey} survey
 * @param {number} index
 * @param {Float32Array} out
 */
function writeMove(position, survey, index, out) {
  const at = index * PLANES;
  const count = survey.findReplies(index, position.pen, position.squaredReach(position.nextEnergy));
  position.push(survey.moves[index]);
  const { counts } = survey.tables.arrays;
  writeGroup(position, survey, survey.repliesTo(index), counts, 0, out, at + MOVE_GROUP);
  out[at + NEXT_ENERGY] = position.nextEnergy / position.rules.Emax;
  if (count === 0) out[at + KILL] = 1;
  else writeRooms(position, survey, index, out);
  position.pop();
}

/**
 * Write the planes that sum up the rooms which a move's replies leave.
 * @param {Position} position after the move
 * @param {Survey} survey
 * @param {number} index
 * @param {Float32Array} out
 */
function writeRooms(position, survey, index, out) {
  const { geometry, moves, pen: move } = position;
  const { loops, shadows, tables } = survey;
  const { measures } = tables.arrays;
  const at = index * PLANES;
  const count = survey.replyCounts[index];
  const anywhere = loops.measureRooms(
    moves[moves.length - 2],
    move,
    survey.repliesTo(index),
    shadows.address + NUMBER_BYTES * shadows.firstStart,
    tables.discs(position.squaredReach(position.nextEnergy)),
    tables.discs(NEAR),
  );
  let total = 0;
  let most = 0;
  let leastNew = geometry.points;
  let leastFar = geometry.points;
  tightest.fill(Infinity);
  for (let nth = 0; nth < count; nth++) {
    const cell = nth * MEASURES_PER_REPLY;
    const room = measures[cell + MEASURE.room];
    const fresh = measures[cell + MEASURE.fresh];
    const far = measures[cell + MEASURE.far];
    total += room;
    most = Math.max(most, room);
    leastNew = Math.min(leastNew, fresh);
    leastFar = Math.min(leastFar, far);
    if (room > TIGHT_ROOM) continue;
    for (let size = 0; size < SMALL_ROOM_LIMITS.length; size++) {
      if (room <= SMALL_ROOM_LIMITS[size]) out[at + SMALL_ROOMS + size]++;
    }
    const span = geometry.squaredLength(move, measures[cell + MEASURE.reply]);
    noteTight(tightnessKey(room, fresh, far, span, nth));
  }
  out[at + MEAN_ROOM] = squashed(total / count);
  out[at + MOST_ROOM] = squashed(most);
  out[at + TOTAL_ROOM] = squashed(anywhere);
  out[at + LEAST_NEW_ROOM] = squashed(leastNew);
  out[at + LEAST_FAR_ROOM] = squashed(leastFar);
  for (let size = 0; size < SMALL_ROOM_LIMITS.length; size++) {
    out[at + SMALL_ROOMS + size] = squashed(out[at + SMALL_ROOMS + size]);
  }
  if (tightest[0] < LEAST_KEY_WITH_ROOM) out[at + BLUNDER] = 1;
  else writeTightest(position, survey, out, at);
}

/**
 * Write a group for each of the `tightest` replies.
 * @param {Position} position after the move
 * @param {Survey} survey
 * @param {Float32Array} out
 * @param {number} at where the move's row starts
 */
function writeTightest(position, survey, out, at) {
  const { arrays, stride } = survey.tables;
  const { measures, rooms } = arrays;
  for (let rank = 0; rank < TIGHT_REPLIES && tightest[rank] < Infinity; rank++) {
    const nth = replyIndexOf(tightest[rank]);
    const cell = nth * MEASURES_PER_REPLY;
    const room = rooms.byteOffset + NUMBER_BYTES * nth * stride;
    const group = at + MOVE_GROUP + PLANES_PER_GROUP * (1 + rank);
    position.push(measures[cell + MEASURE.reply]);
    writeGroup(position, survey, room, measures, cell, out, group);
    position.pop();
  }
}

/**
 * Insert a key among the `tightest`, unless they are all smaller.
 * @param {number} key
 */
function noteTight(key) {
  let rank = TIGHT_REPLIES - 1;
  if (key > tightest[rank]) return;
  while (rank > 0 && key < tightest[rank - 1]) {
    tightest[rank] = tightest[rank - 1];
    rank--;
  }
  tightest[rank] = key;
}

/**
 * Write the group that describes the segment just pushed, and the moves that are open after it.
 * @param {Position} position
 * @param {Survey} survey
 * @param {number} open the address of those moves' board
 * @param {Int32Array} measures
 * @param {number} cell where those moves' measures start
 * @param {Float32Array} out
 * @param {number} at where the group starts
 */
function writeGroup({ geometry, moves, pen }, { loops, tables }, open, measures, cell, out, at) {
  const { x, y } = geometry;
  const size = loops.spread(open, pen);
  const { sums } = tables.arrays;
  out[at + SCARCITY] = 1 - squashed(size);
  out[at + NEW] = squashed(measures[cell + MEASURE.fresh]);
  out[at + FAR] = squashed(measures[cell + MEASURE.far]);
  out[at + SHARED] = squashed(sums[SUM.shared]);
  out[at + SIGHT] = squashed(measures[cell + MEASURE.inSight]);
  const start = moves[moves.length - 2];
  const length = geometry.length(start, pen);
  out[at + LENGTH] = squashed(length);
  if (moves.length > 2) {
    const earlier = moves[moves.length - 3];
    const squares = geometry.squaredLength(start, pen) * geometry.squaredLength(start, earlier);
    const cosine = geometry.dot(start, pen, earlier) / Math.sqrt(squares);
    out[at + TURN] = (1 + cosine) / 2;
  }
  if (size === 0) return;
  const sumX = sums[SUM.x];
  const sumY = sums[SUM.y];
  const longest = Math.sqrt(sums[SUM.longestSquare]);
  const scale = size * longest;
  const along = sumX * (x[pen] - x[start]) + sumY * (y[pen] - y[start]);
  out[at + LONGEST] = squashed(longest);
  out[at + FOCUS] = Math.sqrt(sumX * sumX + sumY * sumY) / scale;
  out[at + HEADING] = Math.max(0, 1 + along / (length * scale)) / 2;
}
