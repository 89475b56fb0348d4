// What a line hides from each point, kept for each of its beginnings. A search looks at thousands
// of lines that differ in their last few segments, so its work does not grow with the game.

import { popcount } from "./bitboard.js";

/** @import { Geometry } from "./geometry.js" */

const MARGIN = 16; // words at either end, since the compiled loops read a little past a board

/** @param {Geometry} geometry @param {number} stride the words in a board */
export const shadowWords = ({ points }, stride) => points * points * stride + 2 * MARGIN;

export class Shadows {
  /**
   * @param {Geometry} geometry @param {number} stride
   * @param {Int32Array} words a board for each vertex and each eye; unused ones take no memory
   * @param {Int32Array} path
   */
  constructor(
    geometry,
    stride = geometry.words,
    words = new Int32Array(shadowWords(geometry, stride)),
    path = new Int32Array(geometry.points),
  ) {
    this.geometry = geometry;
    this.stride = stride;
    this.words = words;
    this.path = path;
    this.isFilled = new Uint8Array(geometry.points ** 2);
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

  /** Where `words` has the present line's board for point 0. The other points' follow it. */
  get firstStart() {
    return MARGIN + (this.length - 1) * this.geometry.points * this.stride;
  }

  /**
   * Where `words` has what the line hides from `eye`, given that it goes on from its pen.
   * @param {number} eye
   */
  start(eye) {
    const cell = (this.length - 1) * this.geometry.points + eye;
    if (this.isFilled[cell] === 0) this.#fill(eye);
    return MARGIN + cell * this.stride;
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
    const { points, behind } = geometry;
    let known = length - 1;
    while (known > 0 && isFilled[known * points + eye] === 0) isFilled[known-- * points + eye] = 1;
    const start = MARGIN + (known * points + eye) * this.stride;
    if (known === 0) {
      const ray = behind.start(eye, path[0]);
      for (let word = 0; word < geometry.words; word++) {
        words[start + word] = eye === path[0] ? 0 : behind.words[ray + word];
      }
      isFilled[eye] = 1;
    }
    if (known < length - 1) this.shadeLine(eye, start, known);
  }

  /** From the eye's shadow at a vertex, write those at the later ones. @param {number} eye @param {number} start @param {number} known */
  shadeLine(eye, start, known) {
    const { geometry, path, words } = this;
    const step = geometry.points * this.stride;
    for (let vertex = known, from = start; vertex < this.length - 1; vertex++, from += step) {
      geometry.shade(eye, path[vertex], path[vertex + 1], words, from, words, from + step);
    }
  }
}
