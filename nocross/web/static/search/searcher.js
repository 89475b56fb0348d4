// The guided search of a position. It mirrors search.py and simulation.py in
// nocross/search/guided/.
//
// The search grows a tree by simulations, until its budget is spent or the root is proven. Each
// simulation has four parts:
//
// 1. Descend from the root to a leaf, by the PUCT score in tree.js. A node on the way may be due
//    for the exact prover of enclosures.js, and a proof there ends the descent.
// 2. Expand the leaf. Its blunders are dropped, and a short win becomes a proof.
// 3. Evaluate it by the network, or else by random playouts. For a network that answers later, the
//    leaves wait and go in a batch, while a virtual loss steers other simulations elsewhere.
// 4. Back up: each node on the trail works out its chance and its proof anew from its children.

import { surveyOf } from "../encoding/compact.js";
import { geometryOf } from "../game/geometry.js";
import { COMPILED_ROUND, LEAST_BATCHES, MOST_LEAVES_PER_BATCH, PLAYOUTS } from "./constants.js";
import { EnclosureProver } from "./enclosures.js";
import { Expander } from "./expansion.js";
import { PlainSurvey } from "./plain-survey.js";
import { randomItem, shuffle } from "./random.js";
import { analysisOf } from "./summary.js";
import { Node, UNPROVEN } from "./tree.js";

/** @import { Survey } from "../encoding/compact.js" */
/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Random } from "./random.js" */

/**
 * @typedef {object} Outputs
 * @property {Float32Array} logits one for each point
 * @property {number} value the position's worth to the mover
 */

/**
 * Such a network answers at once, for one position.
 * @typedef {object} ImmediateNetwork
 * @property {boolean} valueIsResult whether its value is an expected result, from -1 to 1
 * @property {boolean} readsOnlySurvey whether it needs no other features, which makes it fastest
 * @property {(position: Position, survey: Survey) => Outputs} forward
 */

/**
 * Such a network answers later, for a batch of positions.
 * @typedef {object} BatchNetwork
 * @property {boolean} valueIsResult whether its value is an expected result, from -1 to 1
 * @property {(positions: Position[]) => Promise<Outputs[]>} run
 */

/** @typedef {ImmediateNetwork | BatchNetwork} Network */

/**
 * A search stops at whichever limit comes first. Infinity is no limit.
 * @typedef {object} Limit
 * @property {number} simulations
 * @property {number} seconds
 */

/**
 * @typedef {object} WaitingLeaf
 * @property {Node[]} trail the nodes from the root down to the leaf
 * @property {Position} position the leaf's
 */

const KEPT_TREES = 2; // a benchmark plays a pair of games side by side
const NO_MOVE = -1;

export class Searcher {
  #expander;
  #prover;
  #random;
  /**
   * This keeps the tree below each of the last moves chosen, under the moves up to it.
   * @type {Map<string, Node>}
   */
  #keptTrees = new Map();

  /**
   * @param {Rules} rules
   * @param {Network | null} network without one, it uses playouts
   * @param {Random} random
   */
  constructor(rules, network, random) {
    this.network = network;
    const geometry = geometryOf(rules.n);
    this.#expander = new Expander(network ? surveyOf(geometry) : new PlainSurvey(geometry));
    this.#prover = new EnclosureProver(this.#expander.survey.shadows);
    this.#random = random;
  }

  /**
   * Search an unfinished game on a new tree, until either budget is spent or the result is proven.
   * @param {Position} position
   * @param {Limit} budget
   */
  analyse(position, budget) {
    return this.#search(position, newRoot(position), budget, false);
  }

  /**
   * Search as `analyse` does, but go on from the game's last search, and stop if the move is
   * forced.
   * @param {Position} position
   * @param {Limit} budget
   */
  async play(position, budget) {
    const root = this.#takeTree(position.moves) ?? newRoot(position);
    const analysis = await this.#search(position, root, budget, true);
    const chosen = root.children.find(({ move }) => move === analysis.move);
    if (chosen) this.#keptTrees.set([...position.moves, chosen.move].join(), chosen);
    const staleKeys = [...this.#keptTrees.keys()].slice(0, -KEPT_TREES);
    for (const key of staleKeys) this.#keptTrees.delete(key);
    return analysis;
  }

  /**
   * Take out the kept tree for the position after these moves. Return null if there is none.
   * @param {number[]} moves
   */
  #takeTree(moves) {
    const key = moves.slice(0, -1).join();
    const node = this.#keptTrees.get(key)?.children.find(({ move }) => move === moves.at(-1));
    this.#keptTrees.delete(key);
    return node && node.visits > 0 ? node : null;
  }

  /**
   * @param {Position} start
   * @param {Node} root
   * @param {Limit} budget
   * @param {boolean} untilForced
   */
  async #search(start, root, budget, untilForced) {
    const { simulations, seconds } = budget;
    const deadline = performance.now() + 1000 * seconds;
    this.#prover.begin(simulations, deadline);
    const position = start.copy();
    const round = this.#simulationsPerRound(simulations);
    if (root.visits === 0) await this.#simulate(position, root, 1, Infinity);
    while (root.untried.length > 0) root.tryNextMove();
    root.proof = UNPROVEN; // a kept tree's may be the prover's, with no move to bear it out
    root.renew();
    let done = 0;
    while (root.proof === UNPROVEN && done < simulations) {
      if (untilForced && isForced(root)) break;
      if (performance.now() >= deadline) break;
      done += await this.#simulate(position, root, Math.min(round, simulations - done), deadline);
    }
    return analysisOf(position, root, done);
  }

  /**
   * A batch network's round is one batch. A small budget is split, so that it learns on the way.
   * @param {number} simulations the whole budget
   */
  #simulationsPerRound(simulations) {
    if (!this.network || !("run" in this.network)) return COMPILED_ROUND;
    return Math.min(Math.ceil(simulations / LEAST_BATCHES), MOST_LEAVES_PER_BATCH);
  }

  /**
   * Run one round of simulations, and return how many there were. It ends early once the prover has
   * had its share.
   * @param {Position} position
   * @param {Node} root
   * @param {number} most
   * @param {number} deadline
   */
  async #simulate(position, root, most, deadline) {
    const { network } = this;
    const prover = this.#prover;
    const { length } = position.moves;
    /** @type {WaitingLeaf[]} */
    const waiting = [];
    let done = 0;
    prover.beginRound();
    while (done < most && root.proof === UNPROVEN && !prover.isRoundOver) {
      const trail = descend(root, position, prover);
      if (trail) {
        prover.noteSimulation();
        this.#evaluate(trail, position, waiting);
        done++;
      }
      while (position.moves.length > length) position.pop();
      const mustWait = !trail && waiting.length > 0;
      if (mustWait || performance.now() >= deadline) break;
    }
    if (waiting.length > 0 && network && "run" in network) {
      const outputs = await network.run(waiting.map((leaf) => leaf.position));
      for (const [index, { trail, position }] of waiting.entries()) {
        this.#absorb(trail, position, outputs[index]);
      }
    }
    return done;
  }

  /**
   * Expand a leaf, and value it now or else leave it waiting.
   * @param {Node[]} trail
   * @param {Position} position
   * @param {WaitingLeaf[]} waiting
   */
  #evaluate(trail, position, waiting) {
    const { network } = this;
    const leaf = trail[trail.length - 1];
    const isRoot = trail.length === 1;
    this.#expander.expand(leaf, position, isRoot);
    if (leaf.children.length > 0 || leaf.untried.length === 0) {
      backUp(trail); // the tactics decide it
    } else if (network === null) {
      this.#absorb(trail, position, null);
    } else if ("forward" in network) {
      const survey = /** @type {Survey} */ (this.#expander.survey);
      this.#absorb(trail, position, network.forward(position, survey));
    } else {
      waiting.push({ trail, position: position.copy() });
    }
  }

  /**
   * Give a leaf its priors and its value, and back up. A value that is not a game result gives way
   * to playouts.
   * @param {Node[]} trail
   * @param {Position} position
   * @param {Outputs | null} outputs
   */
  #absorb(trail, position, outputs) {
    const leaf = trail[trail.length - 1];
    if (outputs) leaf.setPriors(outputs.logits);
    else shuffle(leaf.untried, this.#random); // or a small budget would only try the lowest rows
    if (outputs && this.network?.valueIsResult) leaf.value = chanceOf(outputs.value);
    else leaf.value = chanceByPlayouts(position, this.#random);
    backUp(trail);
  }
}

/** @param {Position} position */
const newRoot = ({ mover }) => new Node(NO_MOVE, mover, 1, UNPROVEN);

/**
 * Return whether only one of the root's moves is still open.
 * @param {Node} root
 */
const isForced = (root) => root.children.filter(({ proof }) => proof === UNPROVEN).length === 1;

/**
 * Play down to a new leaf, and return the nodes on the way. Return null if that leaf already waits
 * for the network, or if the prover decides a node above it.
 * @param {Node} root
 * @param {Position} position
 * @param {EnclosureProver} prover
 */
function descend(root, position, prover) {
  const trail = [root];
  let node = root;
  while (node.visits > 0) {
    node = node.select();
    node.waiting++;
    trail.push(node);
    position.push(node.move);
    if (prover.isDue(node)) prover.tryToProve(position, node);
    if (node.proof !== UNPROVEN) {
      backUp(trail);
      return null;
    }
  }
  if (node.waiting <= 1) return trail;
  // Another simulation got here first, so this one takes its virtual losses back.
  for (let level = 1; level < trail.length; level++) trail[level].waiting--;
  return null;
}

/**
 * Renew the trail's nodes from the leaf up, and end the simulation's virtual losses.
 * @param {Node[]} trail
 */
function backUp(trail) {
  for (let level = trail.length - 1; level >= 0; level--) {
    trail[level].renew();
    if (level > 0) trail[level].waiting--;
  }
}

/** @param {number} value for the mover, from about -1 to 1 */
function chanceOf(value) {
  if (Number.isNaN(value)) throw new Error("the model gave a value that is not a number");
  return (1 + Math.min(Math.max(value, -1), 1)) / 2;
}

/**
 * Return the share of a few games of uniformly random moves that the mover wins.
 * @param {Position} position
 * @param {Random} random
 */
function chanceByPlayouts(position, random) {
  const { mover } = position;
  const { length } = position.moves;
  let wins = 0;
  for (let game = 0; game < PLAYOUTS; game++) {
    for (let moves = position.legalMoves(); moves.length > 0; moves = position.legalMoves()) {
      position.push(randomItem(moves, random));
    }
    if (position.mover !== mover) wins++;
    while (position.moves.length > length) position.pop();
  }
  return wins / PLAYOUTS;
}
