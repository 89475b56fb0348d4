// The probes of the network, the search, the solver and the review.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { surveyOf } from "../../nocross/web/static/encoding/compact.js";
import { chooseMove } from "../../nocross/web/static/engine/choose-move.js";
import { CompiledNetwork } from "../../nocross/web/static/engine/compiled-network.js";
import { Position } from "../../nocross/web/static/game/position.js";
import { Shadows } from "../../nocross/web/static/game/shadows.js";
import * as constants from "../../nocross/web/static/search/constants.js";
import { Estimates } from "../../nocross/web/static/search/proof/estimates.js";
import { Prover } from "../../nocross/web/static/search/proof/prover.js";
import { Region } from "../../nocross/web/static/search/proof/region.js";
import { Searcher } from "../../nocross/web/static/search/searcher.js";
import { Reviewer, usualReviewer } from "../../nocross/web/static/study/reviewer.js";
import { Solver } from "../../nocross/web/static/study/solver.js";
import { compileLoops, LOOPS_FILE } from "../../nocross/web/static/wasm/loops.js";
import { ZoneSearch } from "../../nocross/web/static/wasm/zone-search.js";

await compileLoops(
  readFileSync(new URL(`../../nocross/web/static/${LOOPS_FILE}`, import.meta.url)),
);

const positionOf = ({ rules, moves }) => new Position(rules, moves);
const counted = (simulations) => ({ simulations, seconds: Infinity });
const searcherOf = ({ rules }, network = null) => new Searcher(rules, network, Math.random);
const networkOf = ({ weights, ...model }) =>
  new CompiledNetwork(model, Buffer.from(weights, "base64"));

/** Return the reviewer's last report, with the positions known and the progress at each pause. */
async function finished(reviewer) {
  const known = new Set();
  const progresses = new Set();
  for await (const _ of reviewer.steps()) {
    const { findings, progress } = reviewer.report();
    known.add(findings.filter(Boolean).length);
    progresses.add(progress);
  }
  return { ...reviewer.report(), known: [...known], progresses: [...progresses] };
}

export const ENGINE_PROBES = {
  constants: () => ({ ...constants }),

  network({ model, games }) {
    const network = networkOf(model);
    return games.map((game) => {
      const position = positionOf(game);
      const survey = surveyOf(position.geometry);
      survey.take(position);
      const { logits, value } = network.forward(position, survey);
      return [...position.legalMoves().map((move) => logits[move]), value];
    });
  },

  /** The games share their rules. */
  async search({ model, games, simulations }) {
    const searcher = searcherOf(games[0], model && networkOf(model));
    const analyses = [];
    for (const game of games) {
      analyses.push(await searcher.analyse(positionOf(game), counted(simulations)));
    }
    return analyses;
  },

  /** One search takes all the games, which share their rules. Each gives its nodes and its plies. */
  enclosures({ games, zones, allowance }) {
    const positions = games.map(positionOf);
    const region = new Region(new Shadows(positions[0].geometry));
    const search = new ZoneSearch(positions[0]);
    search.reset(zones);
    return positions.map((position) => {
      const lines = region.sightLines(position, constants.MOST_ENCLOSED_POINTS);
      const { nodes, plies } = search.solve(position, lines, allowance);
      return [nodes, plies];
    });
  },

  /** The root's proofs, from the survey with a network and from the one without. */
  async tactics({ model, games }) {
    const network = networkOf(model);
    const found = [];
    for (const game of games) {
      for (const searcher of [searcherOf(game, network), searcherOf(game)]) {
        const { moves } = await searcher.analyse(positionOf(game), counted(0));
        found.push(Object.fromEntries(moves.map(({ move, proof }) => [move, proof])));
      }
    }
    return found;
  },

  /** With a network that is sure of `favourite`, and that player 0 wins only from there. */
  async batchedSearch({ favourite, ...game }) {
    const batches = [];
    const run = async (positions) => {
      batches.push(positions.map(({ moves }) => moves.join()));
      return positions.map(({ moves, mover, geometry }) => ({
        logits: new Float32Array(geometry.points),
        value: moves.includes(favourite) === (mover === 0) ? 0.8 : -0.8,
      }));
    };
    const searcher = searcherOf(game, { valueIsResult: true, run });
    return { ...(await searcher.analyse(positionOf(game), counted(300))), batches };
  },

  /** Two turns of one game, and the second again. Each gives the visits below its root. */
  async turns({ model, simulations, ...game }) {
    const searcher = searcherOf(game, networkOf(model));
    const position = positionOf(game);
    const turn = async () => {
      const { move, moves } = await searcher.play(position, counted(simulations));
      return { move, visits: moves.reduce((sum, { visits }) => sum + visits, 0) };
    };
    const first = await turn();
    position.push(first.move);
    position.push((await searcher.analyse(position, counted(simulations))).move);
    return [first, await turn(), await turn()].map(({ visits }) => visits);
  },

  /** The games share their rules. */
  async moves({ level, games }) {
    const searcher = searcherOf(games[0]);
    const moves = [];
    for (const game of games) moves.push(await chooseMove(level, positionOf(game), searcher));
    return moves;
  },

  async chance({ value, logit, valueIsResult, ...game }) {
    const logits = new Float32Array(game.rules.n ** 2).fill(Number(logit));
    const network = { valueIsResult, forward: () => ({ logits, value: Number(value) }) };
    const analysing = searcherOf(game, network).analyse(positionOf(game), counted(0));
    return analysing.then(({ chance }) => chance, String);
  },

  /** One prover decides every move of each game, which share their rules. */
  outcomes({ games, slots }) {
    const prover = new Prover(games[0].rules, slots);
    return games
      .map(positionOf)
      .map((at) => [...prover.outcomes(at, at.legalMoves(), Infinity)].flat());
  },

  review({ model, ...game }) {
    return finished(usualReviewer(positionOf(game), model ? networkOf(model) : null));
  },

  async shortReview({ model, simulations, nodes, ...game }) {
    const position = positionOf(game);
    const searcher = searcherOf(game, networkOf(model));
    const analyse = (at) => searcher.analyse(at, counted(simulations));
    const { estimate } = Estimates.prototype;
    let replies = 0;
    Estimates.prototype.estimate = function (pen, move, count, ...rest) {
      replies += count;
      return estimate.call(this, pen, move, count, ...rest);
    };
    const report = await finished(new Reviewer(position, analyse, new Solver(game.rules), nodes));
    Estimates.prototype.estimate = estimate;
    return { ...report, replies };
  },

  /** It must put the questions that Python's review put, and gets the same answers. */
  async replayedReview({ questions, nodes, ...game }) {
    const answer = (question) => {
      assert.deepEqual(question, questions[0].question);
      return questions.shift();
    };
    const solver = {
      nodesSearched: 0,
      *decide({ moves }, nodes, findsAllWins) {
        yield;
        if (findsAllWins) return null;
        const { decided, spent } = answer({ moves, nodes: Math.floor(nodes) });
        this.nodesSearched += spent;
        return decided;
      },
    };
    const analyse = async ({ moves }) => answer({ moves }).analysis;
    const report = await finished(new Reviewer(positionOf(game), analyse, solver, nodes));
    assert.deepEqual(questions, []);
    return report;
  },
};
