// The positions with one pen and one set of moves share a key. It is Python's to the bit, so that
// both keep the same proofs, and a review proves the same in the page as in the command.

import { SEGMENTS_END } from "./segments";
import { SET_BYTES, WORD_BYTES } from "./sets";

const MIXER: i64 = 0x2545f4914f6cdd1d;
const SALTS = SEGMENTS_END;
export const KEYS_END = SALTS + SET_BYTES;

/** Write the salts, which are those of `digest` in nocross/game/bitboard.py. */
export function writeSalts(): void {
  v128.store(SALTS + 0, i64x2(0x5187f5e7ece1412f, 0x22885efc416ceb90));
  v128.store(SALTS + 16, i64x2(0x053e9ed4a766f45c, 0x021d93db09a1780e));
  v128.store(SALTS + 32, i64x2(0x68193d3c166f289d, 0x74d52cbcd3200e27));
  v128.store(SALTS + 48, i64x2(0x4da63db8c076d93f, 0x5d6024affc414d22));
  v128.store(SALTS + 64, i64x2(0x459580f3d0ee3fdf, 0x77b07403c7ab5ff6));
  v128.store(SALTS + 80, i64x2(0x686de3a6a3801ba6, 0x0059bc3455df4858));
  v128.store(SALTS + 96, i64x2(0x6dbf6c5fb2737af8, 0x044c8839c6f3ca8f));
  v128.store(SALTS + 112, i64x2(0x5d655983e1e7e9bc, 0x167be224ec5c93d3));
}

/** Return one word's part of a digest. A set's digest is the sum over its words. */
@inline export function wordDigest(at: i32, bits: u64): u64 {
  const salted = bits ^ load<u64>(SALTS + at);
  return (salted & 0xffffffff) * (salted >> 32);
}

@inline export function digest(set: i32): u64 {
  let sum: u64 = 0;
  for (let at = 0; at < SET_BYTES; at += WORD_BYTES) sum += wordDigest(at, load<u64>(set + at));
  return sum;
}

@inline export function keyOf(pen: i32, movesDigest: u64): i64 {
  const mixed = (i64(movesDigest) + pen) * MIXER;
  return mixed ^ (mixed >> 32);
}
