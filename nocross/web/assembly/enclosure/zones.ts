// Keeps proofs that hold wherever the segments that they rest on are alike. It mirrors
// nocross/search/proof/zones.py.
//
// A proof's zone is two sets of segments. The winner draws the `needed` ones, which must be free.
// The `barred` ones would give the loser a move that the proof does not answer, and must be gone.
// Most proofs are cheap, and must not push out the dear ones. So each kind goes round a ring of its
// own, in which a new zone takes the place of the oldest.

import { KEYS_END } from "./keys";
import { SPARE } from "./segments";
import { copy, fits, nth, SET_BYTES, unite } from "./sets";
import { Terms } from "./terms";

export const UNKNOWN = -1;

const MOST_ZONES = 1 << 17;
const CHEAP_ZONES = 1 << 13;
const CHEAP_NODES = 16;
const CHEAP_WAYS = 3;
const WAYS = 7;
const TAG = -2 * MOST_ZONES; // a slot's bits above its zone, which hold some of the key
const PROMISE_STEP = 0.3;

/** These are the facts about a zone, beside its two sets. */
@unmanaged export class Facts extends Terms {
  /** The zone was found in this era. */
  era: i32;
  /** It holds only with the pen at this point. */
  pen: i32;
  /** This says whether the mover wins in it. */
  wins: bool;
}

const FACTS_BYTES = 32;
// A bucket fills a cache line: the slots of lost positions, those of won ones, and its promise.
const SLOT_BYTES = 4;
const PROMISE_OFFSET = 2 * WAYS * SLOT_BYTES;
const BUCKET_BYTES = 64;

const BUCKETS = KEYS_END;
const FACTS = BUCKETS + (MOST_ZONES / 2) * BUCKET_BYTES;
const SETS = FACTS + (CHEAP_ZONES + MOST_ZONES) * FACTS_BYTES;
export const ZONES_END = SETS + 2 * (CHEAP_ZONES + MOST_ZONES) * SET_BYTES;

/** Only the zones of the present era count. */
let era = 0;
let bucketCount = 0;
let cheapCount = 0;
let dearCount = 0;
let nextCheap = 0;
let nextDear = 0;

/** Begin with no zones, and with space for `count` dear ones, which is a power of two. */
export function resetZones(count: i32): void {
  dearCount = count;
  cheapCount = min(count, CHEAP_ZONES);
  bucketCount = max(count / 2, cheapCount);
  nextDear = 0;
  nextCheap = 0;
  memory.fill(BUCKETS, 0, bucketCount * BUCKET_BYTES);
  forgetZones();
}

export function forgetZones(): void {
  era++;
}

@inline export function factsOf(zone: i32): Facts {
  return changetype<Facts>(FACTS + zone * FACTS_BYTES);
}

@inline export function neededBy(zone: i32): i32 {
  return nth(SETS, 2 * zone);
}

@inline export function barredBy(zone: i32): i32 {
  return nth(SETS, 2 * zone + 1);
}

@inline function bucketOf(key: i64): i32 {
  return BUCKETS + (i32(key) & (bucketCount - 1)) * BUCKET_BYTES;
}

@inline function slotsOf(key: i64, wins: bool): i32 {
  return bucketOf(key) + i32(wins) * WAYS * SLOT_BYTES;
}

@inline function tagOf(key: i64): i32 {
  return i32(key >> 32) & TAG;
}

/**
 * Return a number from -1 to 1 that says whether the player who moved to such a position has lately
 * won.
 */
@inline export function promiseOf(key: i64): f64 {
  return load<f64>(bucketOf(key), PROMISE_OFFSET);
}

/**
 * Return a zone in which the mover wins, or loses, with these energies, or else UNKNOWN. The
 * position has the segments that are `free` and not `gone`.
 */
@inline export function findZone(
  key: i64, pen: i32, free: i32, gone: i32, wins: bool, winnersEnergy: f64, losersEnergy: f64,
): i32 {
  const slots = slotsOf(key, wins);
  const tag = tagOf(key);
  for (let way = 0; way < WAYS; way++) {
    const zone = load<i32>(slots + way * SLOT_BYTES) ^ tag;
    if (u32(zone) >= u32(cheapCount + dearCount)) continue;
    // The tag is only a filter: the zone may be another's by now.
    const facts = factsOf(zone);
    if (facts.pen != pen || facts.wins != wins || facts.era != era) continue;
    if (facts.least > winnersEnergy || facts.most < losersEnergy) continue;
    if (fits(free, gone, neededBy(zone), barredBy(zone))) return zone;
  }
  return UNKNOWN;
}

/** Keep a proof, which took so many `nodes`. */
export function addZone(
  key: i64, pen: i32, wins: bool, terms: Terms, needed: i32, barred: i32, nodes: i32,
): void {
  const isCheap = nodes < CHEAP_NODES;
  const zone = isCheap ? nextCheap : cheapCount + nextDear;
  if (isCheap) nextCheap = (nextCheap + 1) & (cheapCount - 1);
  else nextDear = (nextDear + 1) & (dearCount - 1);

  copy(neededBy(zone), needed);
  // A segment that has no number yet might be one more move for the loser.
  unite(barredBy(zone), barred, SPARE);
  const facts = factsOf(zone);
  facts.era = era;
  facts.pen = pen;
  facts.wins = wins;
  facts.copyTerms(terms);

  const slots = slotsOf(key, wins);
  const first = slots + (isCheap ? 0 : CHEAP_WAYS) * SLOT_BYTES;
  const last = slots + ((isCheap ? CHEAP_WAYS : WAYS) - 1) * SLOT_BYTES;
  for (let slot = last; slot > first; slot -= SLOT_BYTES) {
    store<i32>(slot, load<i32>(slot - SLOT_BYTES));
  }
  store<i32>(first, tagOf(key) | zone);

  const promise = promiseOf(key);
  const result = wins ? -1.0 : 1.0;
  store<f64>(bucketOf(key), promise + PROMISE_STEP * (result - promise), PROMISE_OFFSET);
}
