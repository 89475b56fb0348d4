// A set of numbered segments is the address of its bits.

export const MOST_SEGMENTS = 1024;
export const SET_BYTES = MOST_SEGMENTS / 8;
export const WORD_BYTES = 8;
const VECTOR_BYTES = 16;

/** Return one of several sets that lie end to end. */
@inline export function nth(sets: i32, index: i32): i32 {
  return sets + index * SET_BYTES;
}

/** Return the first of the segments in the word that starts `at` bytes into a set. */
@inline export function lowest(at: i32, bits: u64): i32 {
  return 8 * at + i32(ctz(bits));
}

@inline export function add(set: i32, segment: i32): void {
  const byte = set + (segment >> 3);
  store<u8>(byte, i32(load<u8>(byte)) | (1 << (segment & 7)));
}

@inline export function remove(set: i32, segment: i32): void {
  const byte = set + (segment >> 3);
  store<u8>(byte, i32(load<u8>(byte)) & ~(1 << (segment & 7)));
}

@inline export function clear(set: i32): void {
  for (let at = 0; at < SET_BYTES; at += VECTOR_BYTES) v128.store(set + at, i32x4.splat(0));
}

@inline export function copy(out: i32, set: i32): void {
  for (let at = 0; at < SET_BYTES; at += VECTOR_BYTES) v128.store(out + at, v128.load(set + at));
}

@inline export function unite(out: i32, a: i32, b: i32): void {
  for (let at = 0; at < SET_BYTES; at += VECTOR_BYTES) {
    v128.store(out + at, v128.or(v128.load(a + at), v128.load(b + at)));
  }
}

@inline export function intersect(out: i32, a: i32, b: i32): void {
  for (let at = 0; at < SET_BYTES; at += VECTOR_BYTES) {
    v128.store(out + at, v128.and(v128.load(a + at), v128.load(b + at)));
  }
}

@inline export function subtract(out: i32, set: i32, other: i32): void {
  for (let at = 0; at < SET_BYTES; at += VECTOR_BYTES) {
    v128.store(out + at, v128.andnot(v128.load(set + at), v128.load(other + at)));
  }
}

/**
 * Return whether `set`, less the segments `gone`, has all that are `needed` and none that is
 * `barred`.
 */
@inline export function fits(set: i32, gone: i32, needed: i32, barred: i32): bool {
  for (let at = 0; at < SET_BYTES; at += VECTOR_BYTES) {
    const free = v128.andnot(v128.load(set + at), v128.load(gone + at));
    const missing = v128.andnot(v128.load(needed + at), free);
    const present = v128.and(v128.load(barred + at), free);
    if (v128.any_true(v128.or(missing, present))) return false;
  }
  return true;
}
