// A cache of shadows for a search. It does the job of nocross/game/backdrop.py.
//
// The shadow of a line, for an eye at some point, is the set of points that the line hides from
// there. It is the union of its segments' shadows, so the shadow up to one vertex is the shadow up
// to the vertex before with one more segment's added. This class keeps a board for each vertex and
// each eye, and fills one only when it is asked for, starting from the latest vertex that is known.
// A search looks at thousands of lines that differ only in their last few segments, so its work
// does not grow with the length of the game.

import { popcount } from "./bitboard.js";

/** @import { Geometry } from "./geometry.js" */

const MARGIN = 16; // words at either end, since the compiled loops read a little past a board

/**
 * Return how many words the shadows of one board size take.
 * @param {Geometry} geometry
 * @param {number} stride the words in a board
 */
export const shadowWords = ({ points }, stride) => points * points * stride + 2 * MARGIN;

export class Shadows {
  /**
   * @param {Geometry} geometry
   * @param {number} stride the words in a board
   * @param {Int32Array} words a board for each vertex and each eye; unused ones take no memory
   * @param {Int32Array} path the space for the line's vertices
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
    /** For each vertex and each eye, this is 1 once their board is up to date. */
    this.isFilled = new Uint8Array(geometry.points ** 2);
    /** The line has so many vertices. */
    this.length = 0;
  }

  /**
   * Take up another line, and keep what it has in common with the last.
   * @param {number[]} moves
   */
  follow(moves) {
    const { path, length } = this;
    let same = 0;
    while (same < length && same < moves.length && path[same] === moves[same]) same++;
    this.length = same;
    while (this.length < moves.length) this.push(moves[this.length]);
  }

  /**
   * Extend the line, and forget the boards that an earlier line had at this vertex.
   * @param {number} point
   */
  push(point) {
    const { points } = this.geometry;
    this.isFilled.fill(0, this.length * points, (this.length + 1) * points);
    this.path[this.length] = point;
    this.length++;
  }

  pop() {
    this.length--;
  }

  /**
   * This is where `words` has the present line's board for point 0. The other points' follow it.
   */
  get firstStart() {
    return MARGIN + (this.length - 1) * this.geometry.points * this.stride;
  }

  /**
   * Return where `words` has what the line hides from `eye`, given that it goes on from its pen.
   * @param {number} eye
   */
  start(eye) {
    const cell = (this.length - 1) * this.geometry.points + eye;
    if (this.isFilled[cell] === 0) this.#fill(eye);
    return MARGIN + cell * this.stride;
  }

  /**
   * Write the moves of a pen at `eye` to `out`, and return how many there are.
   * @param {number} eye
   * @param {number} previous where the pen came from, which is the line's pen unless `eye` is
   * @param {number} reach the squared length that the mover can afford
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

  /**
   * Bring the eye's boards up to date, as far as the line's last vertex.
   * @param {number} eye
   */
  #fill(eye) {
    const { geometry, isFilled, path, words, length } = this;
    const { points, behind } = geometry;
    let known = length - 1;
    while (known > 0 && isFilled[known * points + eye] === 0) {
      isFilled[known * points + eye] = 1; // `shadeLine` is about to write it
      known--;
    }
    const start = MARGIN + (known * points + eye) * this.stride;
    if (known === 0) {
      // With no segment yet, only the start point hides anything.
      const ray = behind.start(eye, path[0]);
      for (let word = 0; word < geometry.words; word++) {
        words[start + word] = eye === path[0] ? 0 : behind.words[ray + word];
      }
      isFilled[eye] = 1;
    }
    if (known < length - 1) this.shadeLine(eye, start, known);
  }

  /**
   * From the eye's shadow at one vertex, write those at the later ones.
   * @param {number} eye
   * @param {number} start where `words` has the shadow that is known
   * @param {number} known its vertex
   */
  shadeLine(eye, start, known) {
    const { geometry, path, words } = this;
    const step = geometry.points * this.stride;
    let from = start;
    for (let vertex = known; vertex < this.length - 1; vertex++) {
      geometry.shade(eye, path[vertex], path[vertex + 1], words, from, words, from + step);
      from += step;
    }
  }
}
