// The `planes` observation, version 1: a port of nocross/encoding/planes.py.
// docs/observations.md describes every plane.

import { NEAR, squashed, writeLineAndMoves } from "./compact.js";
import { segmentPlane } from "./segment-plane.js";

/** @import { Position } from "../game/position.js" */
/** @import { Survey } from "./compact.js" */
/** @import { BoardPlanes } from "./rows.js" */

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
// The places in a reply's measures. A move's `counts` are the first three.
const [IN_SIGHT, NOT_NEAR, FRESH, ROOM, REPLY, MEASURES] = [0, 1, 2, 3, 4, 5];
const FIELD = 2048; // more than any count or squared length

/** The tightest replies so far, as keys that sort by room, new, far, span and index. */
const tightest = new Float64Array(TIGHT_REPLIES);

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

/** An observation has them at every point. @param {Position} position @param {number} rows @param {Float32Array} out */
export function writeEnergies({ moves, moverEnergy, nextEnergy, rules }, rows, out) {
  if (moves.length === 0) return;
  for (let at = 0; at < rows * PLANES; at += PLANES) {
    out[at + ENERGY] = moverEnergy / rules.Emax;
    out[at + OPPONENT_ENERGY] = nextEnergy / rules.Emax;
  }
}

/** @param {Position} position @param {Survey} survey @param {number} index @param {Float32Array} out */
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

/** @param {Position} position after the move @param {Survey} survey @param {number} index @param {Float32Array} out */
function writeRooms(position, survey, index, out) {
  const { geometry, moves, pen: move } = position;
  const { loops, shadows, tables } = survey;
  const { measures, rooms } = tables.arrays;
  const at = index * PLANES;
  const count = survey.replyCounts[index];
  const anywhere = loops.measureRooms(
    moves[moves.length - 2],
    move,
    survey.repliesTo(index),
    shadows.address + 4 * shadows.firstStart,
    tables.discs(position.squaredReach(position.nextEnergy)),
    tables.discs(NEAR),
  );
  let total = 0;
  let most = 0;
  let leastNew = geometry.points;
  let leastFar = geometry.points;
  tightest.fill(Infinity);
  for (let nth = 0, cell = 0; nth < count; nth++, cell += MEASURES) {
    const room = measures[cell + ROOM];
    const fresh = measures[cell + FRESH];
    const far = measures[cell + NOT_NEAR];
    total += room;
    most = Math.max(most, room);
    leastNew = Math.min(leastNew, fresh);
    leastFar = Math.min(leastFar, far);
    if (room > TIGHT_ROOM) continue;
    for (let size = 0; size < SMALL_ROOM_LIMITS.length; size++) {
      if (room <= SMALL_ROOM_LIMITS[size]) out[at + SMALL_ROOMS + size]++;
    }
    const span = geometry.squaredLength(move, measures[cell + REPLY]);
    noteTight((((room * FIELD + fresh) * FIELD + far) * FIELD + span) * FIELD + nth);
  }
  out[at + MEAN_ROOM] = squashed(total / count);
  out[at + MOST_ROOM] = squashed(most);
  out[at + TOTAL_ROOM] = squashed(anywhere);
  out[at + LEAST_NEW_ROOM] = squashed(leastNew);
  out[at + LEAST_FAR_ROOM] = squashed(leastFar);
  for (let size = 0; size < SMALL_ROOM_LIMITS.length; size++) {
    out[at + SMALL_ROOMS + size] = squashed(out[at + SMALL_ROOMS + size]);
  }
  if (tightest[0] < FIELD ** 4) {
    out[at + BLUNDER] = 1; // a reply leaves no room
    return;
  }
  for (let rank = 0; rank < TIGHT_REPLIES && tightest[rank] < Infinity; rank++) {
    const nth = tightest[rank] - FIELD * Math.floor(tightest[rank] / FIELD);
    const room = rooms.byteOffset + 4 * nth * tables.stride;
    const group = at + MOVE_GROUP + GROUP * (1 + rank);
    position.push(measures[nth * MEASURES + REPLY]);
    writeGroup(position, survey, room, measures, nth * MEASURES, out, group);
    position.pop();
  }
}

/** @param {number} key */
function noteTight(key) {
  let rank = TIGHT_REPLIES - 1;
  if (key > tightest[rank]) return;
  for (; rank > 0 && key < tightest[rank - 1]; rank--) tightest[rank] = tightest[rank - 1];
  tightest[rank] = key;
}

/**
 * The segment just pushed, and the moves that are open after it.
 * @param {Position} position @param {Survey} survey @param {number} open the address of their board
 * @param {Int32Array} measures @param {number} cell where theirs start
 * @param {Float32Array} out @param {number} at
 */
function writeGroup({ geometry, moves, pen }, { loops, tables }, open, measures, cell, out, at) {
  const { x, y } = geometry;
  const size = loops.spread(open, pen);
  const { 0: sumX, 1: sumY, 2: longest, 3: shared } = tables.arrays.sums;
  out[at + SCARCITY] = 1 - squashed(size);
  out[at + NEW] = squashed(measures[cell + FRESH]);
  out[at + FAR] = squashed(measures[cell + NOT_NEAR]);
  out[at + SHARED] = squashed(shared);
  out[at + SIGHT] = squashed(measures[cell + IN_SIGHT]);
  const start = moves[moves.length - 2];
  const length = geometry.length(start, pen);
  out[at + LENGTH] = squashed(length);
  if (moves.length > 2) {
    const earlier = moves[moves.length - 3];
    const squares = geometry.squaredLength(start, pen) * geometry.squaredLength(start, earlier);
    out[at + TURN] = (1 + geometry.dot(start, pen, earlier) / Math.sqrt(squares)) / 2;
  }
  if (size === 0) return;
  const scale = size * Math.sqrt(longest);
  const along = sumX * (x[pen] - x[start]) + sumY * (y[pen] - y[start]);
  out[at + LONGEST] = squashed(Math.sqrt(longest));
  out[at + FOCUS] = Math.sqrt(sumX * sumX + sumY * sumY) / scale;
  out[at + HEADING] = Math.max(0, 1 + along / (length * scale)) / 2;
}
