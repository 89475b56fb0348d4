// The guided search of a position, as in nocross/search/guided/: PUCT with short tactics at the
// leaves, and the exact prover wherever the pen is enclosed.

import { surveyOf } from "../encoding/compact.js";
import { geometryOf } from "../game/geometry.js";
import { COMPILED_ROUND, LEAST_BATCHES, MOST_LEAVES_PER_BATCH } from "./constants.js";
import { EnclosureProver } from "./enclosures.js";
import { Expander } from "./expansion.js";
import { PlainSurvey } from "./plain-survey.js";
import { chanceByPlayouts } from "./playout.js";
import { shuffle } from "./random.js";
import { analysisOf } from "./summary.js";
import { Node, UNPROVEN } from "./tree.js";

/** @import { Survey } from "../encoding/compact.js" */
/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Random } from "./random.js" */

/**
 * A network gives logits by point, and a value for the mover, which runs from -1 to 1 where
 * `valueIsResult`. It answers at once, and fastest if it `readsOnlySurvey`, or else later for a
 * batch of positions.
 * @typedef {{logits: Float32Array, value: number}} Outputs
 * @typedef {{valueIsResult: boolean, readsOnlySurvey: boolean, forward(position: Position, survey: Survey): Outputs}} ImmediateNetwork
 * @typedef {{valueIsResult: boolean, run(positions: Position[]): Promise<Outputs[]>}} BatchNetwork
 * @typedef {ImmediateNetwork | BatchNetwork} Network
 * @typedef {{simulations: number, seconds: number}} Budget
 * @typedef {{trail: Node[], position: Position}} WaitingLeaf
 */

const KEPT_TREES = 2; // a benchmark plays a pair of games side by side

export class Searcher {
  #expander;
  #prover;
  #random;
  /** What was found below each of the last moves chosen, by the moves up to it. @type {Map<string, Node>} */
  #keptTrees = new Map();

  /** @param {Rules} rules @param {Network | null} network without one, it uses playouts @param {Random} random */
  constructor(rules, network, random) {
    this.network = network;
    const geometry = geometryOf(rules.n);
    this.#expander = new Expander(network ? surveyOf(geometry) : new PlainSurvey(geometry));
    this.#prover = new EnclosureProver(this.#expander.survey.shadows);
    this.#random = random;
  }

  /**
   * Search an unfinished game on a new tree, until either budget is spent or the result is proven.
   * @param {Position} position @param {Budget} budget
   */
  analyse(position, budget) {
    return this.#search(position, newRoot(position), budget, false);
  }

  /** Go on from the game's last search, and stop if the move is forced. @param {Position} position @param {Budget} budget */
  async play(position, budget) {
    const root = this.#takeTree(position.moves) ?? newRoot(position);
    const analysis = await this.#search(position, root, budget, true);
    const chosen = root.children.find(({ move }) => move === analysis.move);
    if (chosen) this.#keptTrees.set([...position.moves, chosen.move].join(), chosen);
    for (const key of [...this.#keptTrees.keys()].slice(0, -KEPT_TREES))
      this.#keptTrees.delete(key);
    return analysis;
  }

  /** @param {number[]} moves */
  #takeTree(moves) {
    const key = moves.slice(0, -1).join();
    const node = this.#keptTrees.get(key)?.children.find(({ move }) => move === moves.at(-1));
    this.#keptTrees.delete(key);
    return node && node.visits > 0 ? node : null;
  }

  /** @param {Position} start @param {Node} root @param {Budget} budget @param {boolean} untilForced */
  async #search(start, root, budget, untilForced) {
    const { simulations, seconds } = budget;
    const deadline = performance.now() + 1000 * seconds;
    this.#prover.begin(simulations, deadline);
    const position = start.copy();
    const batch = Math.min(Math.ceil(simulations / LEAST_BATCHES), MOST_LEAVES_PER_BATCH);
    const round = this.network && "run" in this.network ? batch : COMPILED_ROUND;
    if (root.visits === 0) await this.#simulate(position, root, 1, Infinity);
    while (root.untried.length > 0) root.tryNextMove();
    root.proof = UNPROVEN; // a kept tree's may be the prover's, with no move to bear it out
    root.renew();
    const isForced = () => root.children.filter(({ proof }) => proof === UNPROVEN).length === 1;
    let done = 0;
    while (root.proof === UNPROVEN && done < simulations && !(untilForced && isForced())) {
      if (performance.now() >= deadline) break;
      done += await this.#simulate(position, root, Math.min(round, simulations - done), deadline);
    }
    return analysisOf(position, root, done);
  }

  /**
   * Run one round of simulations, and return how many. It ends early if the prover has had its share.
   * @param {Position} position @param {Node} root @param {number} most @param {number} deadline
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

  /** Expand a leaf, and value it now or else leave it waiting. @param {Node[]} trail @param {Position} position @param {WaitingLeaf[]} waiting */
  #evaluate(trail, position, waiting) {
    const { network } = this;
    const leaf = trail[trail.length - 1];
    this.#expander.expand(leaf, position, trail.length === 1);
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

  /** A value that is not a game result gives way to playouts. @param {Node[]} trail @param {Position} position @param {Outputs | null} outputs */
  #absorb(trail, position, outputs) {
    const leaf = trail[trail.length - 1];
    if (outputs) leaf.setPriors(outputs.logits);
    else shuffle(leaf.untried, this.#random); // or a small budget would only try the lowest rows
    leaf.value =
      outputs && this.network?.valueIsResult
        ? chanceOf(outputs.value)
        : chanceByPlayouts(position, this.#random);
    backUp(trail);
  }
}

/** @param {Position} position */
const newRoot = ({ mover }) => new Node(-1, mover, 1, UNPROVEN);

/**
 * The nodes down to a new leaf. Null where that waits for the network already, or where the prover
 * decides a node on the way.
 * @param {Node} root @param {Position} position @param {EnclosureProver} prover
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
  for (let level = 1; level < trail.length; level++) trail[level].waiting--;
  return null;
}

/** @param {Node[]} trail */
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
