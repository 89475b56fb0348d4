// Solves an enclosure by depth-first search. It mirrors nocross/search/proof/zone_search.py, and
// visits the same nodes.
//
// Once the line has shut the pen in, few segments can still be drawn. Each gets a number, and a
// position is then only its pen and the set of segments that are free. A move takes away those that
// clash with it, which is a few operations on bits. The search tries the likeliest move first, and
// stops at the first that wins.
//
// What makes it fast is that a proof is kept with its zone: the segments that the winner needs, and
// those that would give the loser a way out and so are barred. Every other segment may differ, so
// one proof decides a great many later positions. See zones.ts.

import { Frame, FRAMES_END } from "./frames";
import { digest, keyOf, wordDigest, writeSalts } from "./keys";
import {
  atPoint, clashing, forgetNumbers, isNumbered, NO_SEGMENTS, numberOf, otherEnd, segmentOf, used, within,
} from "./segments";
import {
  add, clear, copy, intersect, lowest, MOST_SEGMENTS, SET_BYTES, subtract, unite, WORD_BYTES,
} from "./sets";
import { refilled, squaredReach, Terms } from "./terms";
import {
  addZone, barredBy, factsOf, findZone, forgetZones, neededBy, promiseOf, resetZones, UNKNOWN,
} from "./zones";

// A move comes first that is short, leaves few replies and few segments, and has lately won.
const LENGTH_WEIGHT = 0.35;
const SEGMENTS_WEIGHT = 3.0;
const HISTORY_WEIGHT = 2.0;
const HISTORY_STEP = 0.1;
const NODES_PER_NUMBER = 3; // what numbering a segment costs

/** This set has the free segments that do not end at the pen of the frame last entered. */
const AWAY_FROM_PEN = FRAMES_END;
/** This list of bytes says where that set has words with any segment. */
const LIVE_WORDS = AWAY_FROM_PEN + SET_BYTES;
/** This set serves the steps of one calculation. */
const SCRATCH = LIVE_WORDS + SET_BYTES;
/** For each segment and direction, a float from -1 to 1 says whether it has lately won. */
const HISTORY = SCRATCH + SET_BYTES;
const HISTORY_BYTES = 2 * MOST_SEGMENTS * 4;
/** These are the ends of the next enclosure's sight lines. */
const LINES = HISTORY + HISTORY_BYTES;
const LOGARITHMS = LINES + MOST_SEGMENTS * 4;
const END = LOGARITHMS + (MOST_SEGMENTS + 1) * 4;

let nodes = 0;

/** Return how much memory the search needs. */
export function enclosureBytes(): i32 {
  return END;
}

/** Give the logarithm of a count up to MOST_SEGMENTS, since WebAssembly cannot work one out. */
export function setLogarithm(count: i32, logarithm: f32): void {
  store<f32>(LOGARITHMS + 4 * count, logarithm);
}

/** Forget all that was learnt, and keep so many dear proofs from now on. */
export function resetEnclosures(zones: i32): void {
  writeSalts();
  forgetNumbers();
  resetZones(zones);
  memory.fill(HISTORY, 0, HISTORY_BYTES);
}

/** Give one of the next enclosure's sight lines, the lower end first. */
export function setLine(index: i32, first: i32, second: i32): void {
  store<i16>(LINES + 4 * index, first);
  store<i16>(LINES + 4 * index, second, 2);
}

/** Return the nodes that the last call of `solveEnclosure` took. */
export function nodesSpent(): i32 {
  return nodes;
}

/** Return the plies to the end at most: positive if the mover wins, and 0 if that is unknown. */
export function solveEnclosure(
  lines: i32, pen: i32, energy: f64, otherEnergy: f64, allowance: i32,
): i32 {
  let frame = Frame.root;
  nodes = NODES_PER_NUMBER * numberLines(lines, frame.free);
  intersect(SCRATCH, frame.free, atPoint(pen));
  frame.pen = pen;
  frame.key = keyOf(pen, digest(SCRATCH));
  frame.energy = energy;
  frame.otherEnergy = otherEnergy;
  frame.reach = squaredReach(energy);
  frame.otherReach = squaredReach(otherEnergy);

  const lastNode = nodes + allowance;
  while (true) {
    frame.enteredAt = nodes++;
    let wins = enter(frame);
    // Go back up while frames are solved: by a win, or because every move has lost.
    while (wins || frame.count == 0) {
      if (frame == Frame.root) return wins ? frame.plies : -frame.plies;
      frame = frame.above;
      wins = !wins;
      takeResult(frame, wins);
    }
    if (nodes >= lastNode) return 0;
    playBest(frame);
    frame = frame.below;
  }
}

/** Write the set of the sight lines to `out`, and return how many of them needed a number. */
function numberLines(count: i32, out: i32): i32 {
  const end = LINES + 4 * count;
  let unnumbered = 0;
  for (let line = LINES; line < end; line += 4) {
    unnumbered += i32(!isNumbered(load<i16>(line), load<i16>(line, 2)));
  }
  if (used + unnumbered > MOST_SEGMENTS) {
    forgetNumbers();
    forgetZones();
    unnumbered = count;
  }
  clear(out);
  for (let line = LINES; line < end; line += 4) {
    add(out, numberOf(load<i16>(line), load<i16>(line, 2)));
  }
  return unnumbered;
}

@inline function logarithm(count: i32): f64 {
  return load<f32>(LOGARITHMS + 4 * count);
}

/** Return the address of a segment's history, as drawn from `start`. */
@inline function historyOf(segment: i32, start: i32): i32 {
  return HISTORY + 4 * (2 * segment + i32(otherEnd(segment, start) < start));
}

/**
 * Return whether the mover is seen to win. If not, the frame has the moves that are left to try.
 */
function enter(frame: Frame): bool {
  const key = frame.key;
  frame.count = 0;
  let zone = findZone(key, frame.pen, frame.free, NO_SEGMENTS, true, frame.energy, frame.otherEnergy);
  // Further down, the look at the move that led here has ruled out a known loss.
  if (zone == UNKNOWN && frame == Frame.root) {
    zone = findZone(key, frame.pen, frame.free, NO_SEGMENTS, false, frame.otherEnergy, frame.energy);
  }
  if (zone != UNKNOWN) {
    copy(frame.needed, neededBy(zone));
    copy(frame.barred, barredBy(zone));
    frame.copyTerms(factsOf(zone));
    return factsOf(zone).wins;
  }
  subtract(AWAY_FROM_PEN, frame.free, atPoint(frame.pen));
  const wins = listMoves(frame) || hasKnownWin(frame);
  if (wins || frame.count == 0) remember(frame, wins, 1);
  return wins;
}

/** Give the frame its moves with their costs. Return whether one of them ends the game. */
@inline function listMoves(frame: Frame): bool {
  // Deep in a search most words are empty, and those add the same to every move's digest.
  let liveEnd = LIVE_WORDS;
  let emptyDigest: u64 = 0;
  for (let at = 0; at < SET_BYTES; at += WORD_BYTES) {
    const isLive = load<u64>(AWAY_FROM_PEN + at) != 0;
    store<u8>(liveEnd, at);
    liveEnd += i32(isLive);
    emptyDigest += select<u64>(0, wordDigest(at, 0), isLive);
  }

  const atPen = atPoint(frame.pen);
  const affordable = within(frame.reach);
  let shortestTooLong = Infinity;
  for (let at = 0; at < SET_BYTES; at += WORD_BYTES) {
    const inSight = load<u64>(frame.free + at) & load<u64>(atPen + at);
    if (inSight == 0) continue;
    const moves = inSight & load<u64>(affordable + at);
    shortestTooLong = shortestOf(at, inSight & ~moves, shortestTooLong);
    for (let bits = moves; bits != 0; bits &= bits - 1) {
      if (listMove(frame, lowest(at, bits), liveEnd, emptyDigest)) continue;
      setKill(frame, lowest(at, bits));
      return true;
    }
  }
  clear(frame.needed);
  subtract(frame.barred, atPen, frame.free);
  frame.setStuck(shortestTooLong);
  return false;
}

/** Add a move to the frame's, and return true, unless it leaves no reply. */
@inline function listMove(frame: Frame, segment: i32, liveEnd: i32, emptyDigest: u64): bool {
  const end = otherEnd(segment, frame.pen);
  const atEnd = atPoint(end);
  const gone = clashing(segment);
  const affordable = within(frame.otherReach);
  let segmentsLeft = 0;
  let replies = 0;
  let repliesDigest = emptyDigest;
  for (let live = LIVE_WORDS; live < liveEnd; live++) {
    const at = i32(load<u8>(live));
    const left = load<u64>(AWAY_FROM_PEN + at) & ~load<u64>(gone + at);
    const inSight = left & load<u64>(atEnd + at);
    segmentsLeft += i32(popcnt(left));
    replies += i32(popcnt(inSight & load<u64>(affordable + at)));
    repliesDigest += wordDigest(at, inSight);
  }
  if (replies == 0) return false;

  const move = frame.move(frame.count++);
  move.segment = segment;
  move.key = keyOf(end, repliesDigest);
  move.cost = f32(
    logarithm(replies) +
      SEGMENTS_WEIGHT * logarithm(segmentsLeft) +
      LENGTH_WEIGHT * segmentOf(segment).length -
      HISTORY_WEIGHT * f64(load<f32>(historyOf(segment, frame.pen))),
  );
  return true;
}

/** Return the least of `shortest` and the lengths of one word's segments. */
@inline function shortestOf(at: i32, segments: u64, shortest: f64): f64 {
  for (let bits = segments; bits != 0; bits &= bits - 1) {
    const length = segmentOf(lowest(at, bits)).length;
    shortest = select(length, shortest, length < shortest);
  }
  return shortest;
}

/** Record that the mover wins by a move that leaves no reply. */
function setKill(frame: Frame, segment: i32): void {
  const atEnd = atPoint(otherEnd(segment, frame.pen));
  const stuck = frame.below;
  subtract(stuck.free, AWAY_FROM_PEN, clashing(segment));
  subtract(stuck.barred, atEnd, stuck.free);
  let shortest = Infinity;
  for (let at = 0; at < SET_BYTES; at += WORD_BYTES) {
    shortest = shortestOf(at, load<u64>(stuck.free + at) & load<u64>(atEnd + at), shortest);
  }
  stuck.setStuck(shortest);
  setWin(frame, segment, NO_SEGMENTS, stuck.barred, stuck);
}

/** Return whether a move leads into a zone where the other player loses. */
@inline function hasKnownWin(frame: Frame): bool {
  for (let index = 0; index < frame.count; index++) {
    const move = frame.move(index);
    const segment = move.segment;
    const end = otherEnd(segment, frame.pen);
    const energy = refilled(frame.energy - segmentOf(segment).length);
    const gone = clashing(segment);
    const zone = findZone(move.key, end, AWAY_FROM_PEN, gone, false, energy, frame.otherEnergy);
    if (zone != UNKNOWN) {
      setWin(frame, segment, neededBy(zone), barredBy(zone), factsOf(zone));
      return true;
    }
    move.cost = f32(f64(move.cost) - promiseOf(move.key));
  }
  return false;
}

/** Take the cheapest move off the frame's list, and set up the frame below for it. */
@inline function playBest(frame: Frame): void {
  let best = frame.move(0);
  for (let index = 1; index < frame.count; index++) {
    best = select(frame.move(index), best, frame.move(index).cost < best.cost);
  }
  const segment = best.segment;
  const below = frame.below;
  frame.segment = segment;
  below.pen = otherEnd(segment, frame.pen);
  below.key = best.key;
  below.energy = frame.otherEnergy;
  below.reach = frame.otherReach;
  below.otherEnergy = refilled(frame.energy - segmentOf(segment).length);
  below.otherReach = squaredReach(below.otherEnergy);
  subtractGone(below.free, frame.free, frame, segment);

  const last = frame.move(--frame.count);
  best.key = last.key;
  best.cost = last.cost;
  best.segment = last.segment;
}

/** Merge the proof of the frame below into this one, whose move `wins` or loses by it. */
@inline function takeResult(frame: Frame, wins: bool): void {
  const segment = frame.segment;
  const below = frame.below;
  const history = historyOf(segment, frame.pen);
  const lately = f64(load<f32>(history));
  store<f32>(history, f32(lately + HISTORY_STEP * ((wins ? 1.0 : -1.0) - lately)));
  if (wins) {
    setWin(frame, segment, below.needed, below.barred, below);
  } else {
    unite(frame.needed, frame.needed, below.needed);
    subtractGone(SCRATCH, below.barred, frame, segment);
    unite(frame.barred, frame.barred, SCRATCH);
    frame.addLosingMove(segmentOf(segment).length, below);
  }
  if (wins || frame.count == 0) remember(frame, wins, nodes - frame.enteredAt);
}

/** Write `set`, less what the frame's move takes away. That need not be barred before the move. */
@inline function subtractGone(out: i32, set: i32, frame: Frame, segment: i32): void {
  subtract(out, set, clashing(segment));
  subtract(out, out, atPoint(frame.pen));
}

/**
 * Record that the mover wins by `segment`, given the zone and the terms on which the position after
 * it is lost.
 */
function setWin(frame: Frame, segment: i32, needed: i32, barred: i32, after: Terms): void {
  copy(frame.needed, needed);
  add(frame.needed, segment);
  subtractGone(frame.barred, barred, frame, segment);
  frame.setWinningMove(segmentOf(segment).length, after);
}

@inline function remember(frame: Frame, wins: bool, work: i32): void {
  addZone(frame.key, frame.pen, wins, frame, frame.needed, frame.barred, work);
}
