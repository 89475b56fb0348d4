// The loops over boards that the observations spend their time in. A point is a number, and a board
// is the address of its bits. Each pass over a board does its first two vectors outside the loop:
// they are all that boards up to 16×16 have, and a loop costs about as much as the work.

// static/wasm/survey-tables.js sets these, and says what each array holds.
export let points: i32, boardBytes: i32, noDirection: i32;
export let x: i32, y: i32, board: i32, leftOf: i32, onwards: i32, path: i32, legal: i32;
export let places: i32, nearbyLeft: i32, nearbyRight: i32, seenNearby: i32;
export let anyReply: i32, suspectsOnLeft: i32, suspectsOnRight: i32;
export let counts: i32, tight: i32, rooms: i32;

const VECTOR = 16;

@inline function get(array: i32, index: i32): i32 {
  return load<i32>(array + 4 * index);
}

@inline function set(array: i32, index: i32, value: i32): void {
  store<i32>(array + 4 * index, value);
}

@inline function nth(boards: i32, index: i32): i32 {
  return boards + index * boardBytes;
}

@inline function halfPlane(a: i32, b: i32): i32 {
  return nth(leftOf, a * points + b);
}

@inline function size(bits: v128): i32 {
  return i32(popcnt(i64x2.extract_lane(bits, 0)) + popcnt(i64x2.extract_lane(bits, 1)));
}

/** Write `shadow`, with the points that are in all three other boards. */
@inline function addCommon(shadow: i32, a: i32, b: i32, c: i32, out: i32, at: i32): void {
  v128.store(out + at, withCommon(shadow, a, b, c, at));
}

@inline function withCommon(shadow: i32, a: i32, b: i32, c: i32, at: i32): v128 {
  const common = v128.and(v128.and(v128.load(a + at), v128.load(b + at)), v128.load(c + at));
  return v128.or(v128.load(shadow + at), common);
}

/** As `Geometry.shade`. */
@inline function shade(eye: i32, a: i32, b: i32, shadow: i32, out: i32): void {
  const eyeX = get(x, eye), eyeY = get(y, eye);
  const turn = (get(x, a) - eyeX) * (get(y, b) - eyeY) - (get(y, a) - eyeY) * (get(x, b) - eyeX);
  const right = select(a, b, turn > 0), left = select(b, a, turn >= 0);
  const first = halfPlane(eye, right), second = halfPlane(left, eye), third = halfPlane(left, right);
  addCommon(shadow, first, second, third, out, 0);
  addCommon(shadow, first, second, third, out, VECTOR);
  for (let at = 2 * VECTOR; at < boardBytes; at += VECTOR) {
    addCommon(shadow, first, second, third, out, at);
  }
}

@inline function written(out: i32, at: i32, among: i32, hidden: v128): i32 {
  const seen = v128.andnot(v128.load(among + at), hidden);
  v128.store(out + at, seen);
  return size(seen);
}

/** Write the points `among` some that a pen sees, once it has come to `eye`, and return how many. */
@inline function see(eye: i32, previous: i32, shadow: i32, among: i32, out: i32): i32 {
  // The way back is on both sides of the line, along which points only rise or only fall.
  const left = halfPlane(eye, previous), right = halfPlane(previous, eye);
  const back = nth(onwards, 2 * eye + i32(eye < previous));
  let count = written(out, 0, among, withCommon(shadow, left, right, back, 0));
  count += written(out, VECTOR, among, withCommon(shadow, left, right, back, VECTOR));
  for (let at = 2 * VECTOR; at < boardBytes; at += VECTOR) {
    count += written(out, at, among, withCommon(shadow, left, right, back, at));
  }
  return count;
}

/**
 * Cut `moves` down to a disc, add them to `union`, and return how many they are. The three `out`
 * get the number in sight, and the numbers of moves that are not `near` and were not there `before`.
 */
@inline function measure(
  sight: i32, moves: i32, disc: i32, near: i32, before: i32, union: i32, out: i32,
): i32 {
  let count = 0, far = 0, fresh = 0, at = 0;
  do {
    const bits = v128.and(v128.load(moves + at), v128.load(disc + at));
    v128.store(moves + at, bits);
    v128.store(union + at, v128.or(v128.load(union + at), bits));
    count += size(bits);
    far += size(v128.andnot(bits, v128.load(near + at)));
    fresh += size(v128.andnot(bits, v128.load(before + at)));
  } while ((at += VECTOR) < boardBytes);
  set(out, 0, sight);
  set(out, 1, far);
  set(out, 2, fresh);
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

/** List in `tight` the replies that may leave at most `most` moves, by what they keep nearby. */
export function listSuspects(pen: i32, move: i32, replies: i32, nearbyDisc: i32, most: i32): i32 {
  const leftOfMove = halfPlane(pen, move);
  const toPen = noDirection + get(places, pen), toMove = noDirection + get(places, move);
  let count = 0;
  for (let at = 0; at < boardBytes; at += 8) {
    const left = load<u64>(leftOfMove + at), all = load<u64>(replies + at);
    const onLeft = load<u64>(suspectsOnLeft + at) & all & left;
    const onRight = load<u64>(suspectsOnRight + at) & all & ~left;
    for (let bits = onLeft | onRight; bits != 0; bits &= bits - 1) {
      const reply = 8 * at + i32(ctz(bits)), place = get(places, reply);
      const first = select(toPen, toMove, bits & -bits & left), second = toPen ^ toMove ^ first;
      // The move hides no more than the angle that it spans.
      const angle = get(nearbyLeft, first - place) & get(nearbyRight, second - place);
      set(tight, count, reply);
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
    const reply = get(tight, index), room = nth(rooms, count);
    shade(reply, pen, move, nth(shadows, reply), room);
    set(tight, count, reply);
    count += i32(see(reply, move, room, nth(discs, reply), room) <= most);
  }
  return count;
}
