// What a line hides from each point, kept for each of its beginnings. A search looks at thousands
// of lines that differ in their last few segments, so its work does not grow with the game.

import { popcount } from "./bitboard.js";

/** @import { Geometry } from "./geometry.js" */

const MARGIN = 4; // words at either end, since nearby.js reads a little past a board

export class Shadows {
  /** @param {Geometry} geometry */
  constructor(geometry) {
    const { points } = geometry;
    this.geometry = geometry;
    /** A board for each vertex of the line and each eye. Those never used take no memory. */
    this.words = new Int32Array(points * points * geometry.words + 2 * MARGIN);
    this.isFilled = new Uint8Array(points * points);
    this.path = new Int32Array(points);
    this.length = 0;
  }

  /** Take up another line, and keep what it has in common with the last. @param {number[]} moves */
  follow(moves) {
    const { path, length } = this;
    let same = 0;
    while (same < length && same < moves.length && path[same] === moves[same]) same++;
    this.length = same;
    while (this.length < moves.length) this.push(moves[this.length]);
  }

  /** @param {number} point */
  push(point) {
    const { points } = this.geometry;
    this.isFilled.fill(0, this.length * points, (this.length + 1) * points);
    this.path[this.length++] = point;
  }

  pop() {
    this.length--;
  }

  /**
   * Where `words` has what the line hides from `eye`, given that it goes on from its pen.
   * @param {number} eye
   */
  start(eye) {
    const cell = (this.length - 1) * this.geometry.points + eye;
    if (this.isFilled[cell] === 0) this.#fill(eye);
    return MARGIN + cell * this.geometry.words;
  }

  /**
   * Write to `out` the moves of a pen that has come to `eye` from `previous`, which is the line's
   * pen unless `eye` is. Returns how many there are.
   * @param {number} eye @param {number} previous @param {number} reach squared
   * @param {Int32Array} out
   */
  writeMoves(eye, previous, reach, out) {
    const { disc, towards, words: stride } = this.geometry;
    const shadow = this.start(eye);
    const affordable = disc.start(eye, reach);
    const back = towards.start(eye, previous);
    let count = 0;
    for (let word = 0; word < stride; word++) {
      const hidden = this.words[shadow + word] | towards.words[back + word];
      out[word] = disc.words[affordable + word] & ~hidden;
      count += popcount(out[word]);
    }
    return count;
  }

  /** @param {number} eye */
  #fill(eye) {
    const { geometry, isFilled, path, words, length } = this;
    const { points, words: stride, behind } = geometry;
    let known = length - 1;
    while (known > 0 && isFilled[known * points + eye] === 0) known--;
    let cell = known * points + eye;
    if (isFilled[cell] === 0) {
      const ray = behind.start(eye, path[0]);
      for (let word = 0; word < stride; word++) {
        words[MARGIN + cell * stride + word] = eye === path[0] ? 0 : behind.words[ray + word];
      }
      isFilled[cell] = 1;
    }
    for (let vertex = known + 1; vertex < length; vertex++) {
      const from = MARGIN + cell * stride;
      cell += points;
      geometry.shade(
        eye,
        path[vertex - 1],
        path[vertex],
        words,
        from,
        words,
        from + points * stride,
      );
      isFilled[cell] = 1;
    }
  }
}
