// Numbers the segments that can be drawn in an enclosure, so that a position is one set of them. It
// mirrors nocross/search/proof/segments.py. The numbers hold until they run out.

import { add, clear, MOST_SEGMENTS, nth, remove, SET_BYTES } from "./sets";
import { longestReach } from "./terms";

/** This is the board's side, which static/wasm/zone-search.js sets. */
export let side: i32;

@unmanaged export class Segment {
  length: f64;
  /** These are its ends, with the lower first. */
  first: i16;
  second: i16;
  /** These are the coordinates of the first end. */
  x: i16;
  y: i16;
  /** This is the step from the first end to the second. */
  dx: i16;
  dy: i16;
}

const MAX_POINTS = 26 * 26;
const MAX_SQUARED_LENGTH = 2 * 25 * 25;
const SEGMENT_BYTES = 32;

// The tables lie one after the other.
export const NO_SEGMENTS = 0;
/** This set has the numbers that no segment has. */
export const SPARE = NO_SEGMENTS + SET_BYTES;
const SEGMENTS = SPARE + SET_BYTES;
const CLASHING = SEGMENTS + MOST_SEGMENTS * SEGMENT_BYTES;
const AT_POINT = CLASHING + MOST_SEGMENTS * SET_BYTES;
const WITHIN = AT_POINT + MAX_POINTS * SET_BYTES;
/** For each two ends, this has their segment's number plus 1, or else 0. */
const NUMBERS = WITHIN + (MAX_SQUARED_LENGTH + 1) * SET_BYTES;
export const SEGMENTS_END = (NUMBERS + 2 * MAX_POINTS * MAX_POINTS + SET_BYTES) & -SET_BYTES;

/** So many numbers have been given. */
export let used = 0;

@inline export function segmentOf(number: i32): Segment {
  return changetype<Segment>(SEGMENTS + number * SEGMENT_BYTES);
}

/** Return the segments that share more with this one than a common end. */
@inline export function clashing(number: i32): i32 {
  return nth(CLASHING, number);
}

/** Return the segments that end at a point. */
@inline export function atPoint(point: i32): i32 {
  return nth(AT_POINT, point);
}

/** Return the segments whose squared length is no more than `reach`. */
@inline export function within(reach: i32): i32 {
  return nth(WITHIN, reach);
}

@inline export function otherEnd(number: i32, point: i32): i32 {
  const segment = segmentOf(number);
  return segment.first + segment.second - point;
}

@inline function numberPlace(first: i32, second: i32): i32 {
  return NUMBERS + 2 * (first * side * side + second);
}

@inline export function isNumbered(first: i32, second: i32): bool {
  return load<i16>(numberPlace(first, second)) != 0;
}

/** Return a segment's number. If it has none yet, there must be one left. */
export function numberOf(first: i32, second: i32): i32 {
  if (!isNumbered(first, second)) addSegment(first, second);
  return load<i16>(numberPlace(first, second)) - 1;
}

export function forgetNumbers(): void {
  for (let number = 0; number < used; number++) {
    const segment = segmentOf(number);
    store<i16>(numberPlace(segment.first, segment.second), 0);
  }
  memory.fill(AT_POINT, 0, side * side * SET_BYTES);
  memory.fill(WITHIN, 0, (longestReach + 1) * SET_BYTES);
  memory.fill(SPARE, 0xff, SET_BYTES);
  used = 0;
}

function addSegment(first: i32, second: i32): void {
  const number = used++;
  store<i16>(numberPlace(first, second), used);
  remove(SPARE, number);

  const segment = segmentOf(number);
  const dx = (second % side) - (first % side);
  const dy = second / side - first / side;
  const squaredLength = dx * dx + dy * dy;
  segment.first = i16(first);
  segment.second = i16(second);
  segment.x = i16(first % side);
  segment.y = i16(first / side);
  segment.dx = i16(dx);
  segment.dy = i16(dy);
  segment.length = sqrt(f64(squaredLength));

  for (let reach = squaredLength; reach <= longestReach; reach++) add(within(reach), number);
  add(atPoint(first), number);
  add(atPoint(second), number);
  clear(clashing(number));
  add(clashing(number), number);
  for (let older = 0; older < number; older++) {
    if (!clash(segment, segmentOf(older))) continue;
    add(clashing(number), older);
    add(clashing(older), number);
  }
}

/** Return whether two segments share more than a common end. */
@inline function clash(a: Segment, b: Segment): bool {
  const gapX = i32(b.x) - a.x;
  const gapY = i32(b.y) - a.y;
  const turn = i32(a.dx) * b.dy - i32(a.dy) * b.dx;
  const sideOfA = i32(a.dx) * gapY - i32(a.dy) * gapX;
  const sideOfB = i32(b.dx) * gapY - i32(b.dy) * gapX;
  // Along a line, points' indices only rise or only fall.
  if (turn == 0 && sideOfA == 0) return b.first < a.second && a.first < b.second;
  if (sideOfA * (sideOfA + turn) > 0 || sideOfB * (sideOfB + turn) > 0) return false;
  return a.first != b.first && a.first != b.second && a.second != b.first && a.second != b.second;
}
