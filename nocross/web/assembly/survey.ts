// These are the loops over boards that the observations spend their time in. A point is a number,
// and a board is the address of its bits. Each pass over a board does its first two vectors outside
// the loop: they are all that boards up to 16×16 have, and a loop costs about as much as the work.
//
// A reply's room is the set of moves that are left after it, and finding every reply's room would
// be slow. Most replies keep plenty of moves close by, which one word shows. `markSuspects` and
// `listSuspects` rule those out, and `keepTight` looks at the whole board only for the rest.

// static/wasm/survey-tables.js sets these, and says what each array holds.
export let n: i32;
export let points: i32;
export let boardBytes: i32;
export let noDirection: i32;
export let x: i32;
export let y: i32;
export let board: i32;
export let leftOf: i32;
export let onwards: i32;
export let path: i32;
export let legal: i32;
export let places: i32;
export let nearbyOnBoard: i32;
export let nearbyLeft: i32;
export let nearbyRight: i32;
export let seenNearby: i32;
export let anyReply: i32;
export let suspectsOnLeft: i32;
export let suspectsOnRight: i32;
export let counts: i32;
export let tight: i32;
export let rooms: i32;
export let anyRoom: i32;
export let measures: i32;
export let sums: i32;

const VECTOR = 16; // bytes

// These are the places of MEASURE and SUM in static/wasm/survey-tables.js.
const MEASURE_IN_SIGHT = 0;
const MEASURE_FAR = 1;
const MEASURE_FRESH = 2;
const MEASURE_ROOM = 3;
const MEASURE_REPLY = 4;
const MEASURES_PER_REPLY = 5;
const SUM_X = 0;
const SUM_Y = 1;
const SUM_LONGEST_SQUARE = 2;
const SUM_SHARED = 3;

@inline function get(array: i32, index: i32): i32 {
  return load<i32>(array + 4 * index);
}

@inline function set(array: i32, index: i32, value: i32): void {
  store<i32>(array + 4 * index, value);
}

/** Return one of several boards that lie end to end. */
@inline function nth(boards: i32, index: i32): i32 {
  return boards + index * boardBytes;
}

@inline function halfPlane(a: i32, b: i32): i32 {
  return nth(leftOf, a * points + b);
}

@inline function size(bits: v128): i32 {
  return i32(popcnt(i64x2.extract_lane(bits, 0)) + popcnt(i64x2.extract_lane(bits, 1)));
}

/** Write one vector of `shadow` to `out`, with the points that are in all three other boards. */
@inline function addCommon(shadow: i32, a: i32, b: i32, c: i32, out: i32, at: i32): void {
  v128.store(out + at, withCommon(shadow, a, b, c, at));
}

@inline function withCommon(shadow: i32, a: i32, b: i32, c: i32, at: i32): v128 {
  const common = v128.and(v128.and(v128.load(a + at), v128.load(b + at)), v128.load(c + at));
  return v128.or(v128.load(shadow + at), common);
}

/** Add a segment's shadow to a board, as `Geometry.shade` in static/game/geometry.js does. */
@inline function shade(eye: i32, a: i32, b: i32, shadow: i32, out: i32): void {
  const eyeX = get(x, eye);
  const eyeY = get(y, eye);
  const turn = (get(x, a) - eyeX) * (get(y, b) - eyeY) - (get(y, a) - eyeY) * (get(x, b) - eyeX);
  const right = select(a, b, turn > 0);
  const left = select(b, a, turn >= 0);
  const first = halfPlane(eye, right);
  const second = halfPlane(left, eye);
  const third = halfPlane(left, right);
  addCommon(shadow, first, second, third, out, 0);
  addCommon(shadow, first, second, third, out, VECTOR);
  for (let at = 2 * VECTOR; at < boardBytes; at += VECTOR) {
    addCommon(shadow, first, second, third, out, at);
  }
}

/**
 * Write one vector of the points `among` some that are not hidden, and return how many they are.
 */
@inline function written(out: i32, at: i32, among: i32, hidden: v128): i32 {
  const seen = v128.andnot(v128.load(among + at), hidden);
  v128.store(out + at, seen);
  return size(seen);
}

/**
 * Write the points `among` some that a pen sees, once it has come to `eye`, and return how many.
 */
@inline function see(eye: i32, previous: i32, shadow: i32, among: i32, out: i32): i32 {
  // The way back is on both sides of the line, along which points only rise or only fall.
  const left = halfPlane(eye, previous);
  const right = halfPlane(previous, eye);
  const back = nth(onwards, 2 * eye + i32(eye < previous));
  let count = written(out, 0, among, withCommon(shadow, left, right, back, 0));
  count += written(out, VECTOR, among, withCommon(shadow, left, right, back, VECTOR));
  for (let at = 2 * VECTOR; at < boardBytes; at += VECTOR) {
    count += written(out, at, among, withCommon(shadow, left, right, back, at));
  }
  return count;
}

/**
 * Cut `moves` down to a disc, add them to `union`, and return how many they are. `out` gets three
 * measures: the number in sight, the moves that are not `near`, and the moves that were not there
 * `before`.
 */
@inline function measure(
  sight: i32, moves: i32, disc: i32, near: i32, before: i32, union: i32, out: i32,
): i32 {
  let count = 0;
  let far = 0;
  let fresh = 0;
  let at = 0;
  do {
    const bits = v128.and(v128.load(moves + at), v128.load(disc + at));
    v128.store(moves + at, bits);
    v128.store(union + at, v128.or(v128.load(union + at), bits));
    count += size(bits);
    far += size(v128.andnot(bits, v128.load(near + at)));
    fresh += size(v128.andnot(bits, v128.load(before + at)));
    at += VECTOR;
  } while (at < boardBytes);
  set(out, MEASURE_IN_SIGHT, sight);
  set(out, MEASURE_FAR, far);
  set(out, MEASURE_FRESH, fresh);
  return count;
}

/** From the eye's shadow at a vertex of `path`, write those at the later ones. */
export function shadeLine(eye: i32, shadow: i32, vertex: i32, last: i32): void {
  for (const step = points * boardBytes; vertex < last; vertex++, shadow += step) {
    shade(eye, get(path, vertex), get(path, vertex + 1), shadow, shadow + step);
  }
}

/** Write the replies to a move and their `counts`, and return how many there are. */
export function findReplies(
  pen: i32, move: i32, shadow: i32, discs: i32, near: i32, replies: i32,
): i32 {
  const sight = see(move, pen, shadow, board, replies);
  return measure(sight, replies, nth(discs, move), nth(near, move), legal, anyReply, counts);
}

/** Return so many bits of a board, from the point `first` on. */
@inline function run(bits: i32, first: i32, length: i32): i32 {
  return (load<i32>(bits + (first >> 3)) >>> (first & 7)) & ((1 << length) - 1);
}

/** Return the points of a board that are near `centre`, as a window of static/game/nearby.js. */
@inline function nearby(bits: i32, centre: i32): i32 {
  return (
    run(bits, centre - 3 * n, 1) |
    (run(bits, centre - 2 * n - 2, 5) << 1) |
    (run(bits, centre - n - 2, 5) << 6) |
    (run(bits, centre - 3, 7) << 11) |
    (run(bits, centre + n - 2, 5) << 18) |
    (run(bits, centre + 2 * n - 2, 5) << 23) |
    (run(bits, centre + 3 * n, 1) << 28)
  );
}

/**
 * Write `seenNearby` and the suspects among `anyReply`. A move hides points on only one side of a
 * reply's line to the pen, so room on one side rules the reply out for all moves on the other.
 */
export function markSuspects(pen: i32, shadows: i32, nearbyDisc: i32, most: i32): void {
  for (let at = 0; at < boardBytes; at += 8) {
    let onLeft: u64 = 0;
    let onRight: u64 = 0;
    for (let bits = load<u64>(anyReply + at); bits != 0; bits &= bits - 1) {
      const reply = 8 * at + i32(ctz(bits));
      const seen = get(nearbyOnBoard, reply) & ~nearby(nth(shadows, reply), reply);
      const toPen = noDirection + get(places, pen) - get(places, reply);
      set(seenNearby, reply, seen);
      onLeft |= u64(popcnt(seen & nearbyDisc & ~get(nearbyLeft, toPen)) <= most) << ctz(bits);
      onRight |= u64(popcnt(seen & nearbyDisc & ~get(nearbyRight, toPen)) <= most) << ctz(bits);
    }
    store<u64>(suspectsOnLeft + at, onLeft);
    store<u64>(suspectsOnRight + at, onRight);
  }
}

/** List in `tight` the replies that may leave at most `most` moves, by what they keep nearby. */
export function listSuspects(pen: i32, move: i32, replies: i32, nearbyDisc: i32, most: i32): i32 {
  const leftOfMove = halfPlane(pen, move);
  const toPen = noDirection + get(places, pen);
  const toMove = noDirection + get(places, move);
  let count = 0;
  for (let at = 0; at < boardBytes; at += 8) {
    const left = load<u64>(leftOfMove + at);
    const all = load<u64>(replies + at);
    const onLeft = load<u64>(suspectsOnLeft + at) & all & left;
    const onRight = load<u64>(suspectsOnRight + at) & all & ~left;
    for (let bits = onLeft | onRight; bits != 0; bits &= bits - 1) {
      const reply = 8 * at + i32(ctz(bits));
      const place = get(places, reply);
      const first = select(toPen, toMove, bits & -bits & left);
      const second = toPen ^ toMove ^ first; // the other of the two
      // The move hides no more than the angle that it spans.
      const angle = get(nearbyLeft, first - place) & get(nearbyRight, second - place);
      set(tight, count, reply);
      // Only a reply that counts keeps its place in the list.
      count += i32(popcnt(get(seenNearby, reply) & nearbyDisc & ~angle) <= most);
    }
  }
  return count;
}

/** Keep in `tight` the suspects that do leave so few, with their `rooms`, and return how many. */
export function keepTight(
  pen: i32, move: i32, suspects: i32, shadows: i32, discs: i32, most: i32,
): i32 {
  let count = 0;
  for (let index = 0; index < suspects; index++) {
    const reply = get(tight, index);
    const room = nth(rooms, count);
    shade(reply, pen, move, nth(shadows, reply), room);
    set(tight, count, reply);
    count += i32(see(reply, move, room, nth(discs, reply), room) <= most);
  }
  return count;
}

/**
 * Write the `rooms` that the replies leave, and return the size of their union. Each gets five
 * `measures`: the three of `measure`, its room's size, and the reply itself.
 */
export function measureRooms(
  pen: i32, move: i32, replies: i32, shadows: i32, discs: i32, near: i32,
): i32 {
  let room = rooms;
  let out = measures;
  for (let at = 0; at < boardBytes; at += 8) store<u64>(anyRoom + at, 0);
  for (let at = 0; at < boardBytes; at += 8) {
    for (let bits = load<u64>(replies + at); bits != 0; bits &= bits - 1) {
      const reply = 8 * at + i32(ctz(bits));
      shade(reply, pen, move, nth(shadows, reply), room);
      const sight = see(reply, move, room, board, room);
      const left = measure(sight, room, nth(discs, reply), nth(near, reply), replies, anyRoom, out);
      set(out, MEASURE_ROOM, left);
      set(out, MEASURE_REPLY, reply);
      room += boardBytes;
      out += MEASURES_PER_REPLY * 4;
    }
  }
  let union = 0;
  for (let at = 0; at < boardBytes; at += VECTOR) union += size(v128.load(anyRoom + at));
  return union;
}

/**
 * Return the number of `moves`. The `sums` get the totals of their steps from `centre` in x and y,
 * the longest step's square, and how many of them are legal now.
 */
export function spread(moves: i32, centre: i32): i32 {
  const centreX = get(x, centre), centreY = get(y, centre);
  let count = 0;
  let sumX = 0, sumY = 0;
  let longest = 0;
  let shared = 0;
  for (let at = 0; at < boardBytes; at += 8) {
    let bits = load<u64>(moves + at);
    shared += i32(popcnt(bits & load<u64>(legal + at)));
    for (; bits != 0; bits &= bits - 1, count++) {
      const point = 8 * at + i32(ctz(bits));
      const dx = get(x, point) - centreX, dy = get(y, point) - centreY;
      sumX += dx;
      sumY += dy;
      longest = max(longest, dx * dx + dy * dy);
    }
  }
  set(sums, SUM_X, sumX);
  set(sums, SUM_Y, sumY);
  set(sums, SUM_LONGEST_SQUARE, longest);
  set(sums, SUM_SHARED, shared);
  return count;
}
