// Runs the client's modules in Node for the Python tests: `node probes.js NAME < cases.json`.

import { readFileSync } from "node:fs";
import { encode } from "../../nocross/web/static/encoding/observation.js";
import { replay, whyIllegal } from "../../nocross/web/static/game/legality.js";
import { Position } from "../../nocross/web/static/game/position.js";
import { DEFAULT_RULES } from "../../nocross/web/static/game/rules.js";
import { aimAt } from "../../nocross/web/static/play/aim.js";
import { PEOPLE } from "../../nocross/web/static/play/match.js";
import { readSaved, savedText } from "../../nocross/web/static/play/saved.js";
import { readGames } from "../../nocross/web/static/records/file.js";
import { linkFragment, positionFromLink } from "../../nocross/web/static/records/link.js";
import { recordToJson } from "../../nocross/web/static/records/record.js";
import { Refusal } from "../../nocross/web/static/text/refusal.js";
import { LANGUAGES, t } from "../../nocross/web/static/text/translate.js";
import { ENGINE_PROBES } from "./engine-probes.js";

let state = 1;
Math.random = () => {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
};

const positionOf = ({ rules, moves }) => new Position(rules, moves);

function refusalText(error) {
  if (!(error instanceof Refusal)) throw error;
  return t(error.key, error.values);
}

const PROBES = {
  ...ENGINE_PROBES,
  rules(game) {
    const position = positionOf(game);
    const { mover, energies, winner } = position;
    return { legal: position.legalMoves(), mover, energies, winner };
  },
  obstacles(game) {
    const position = positionOf(game);
    const obstacles = Array.from(position.geometry.x, (_, point) => whyIllegal(position, point));
    return obstacles.map((obstacle) => obstacle && t(obstacle.key, obstacle.values));
  },
  observation({ encoding, ...game }) {
    return Buffer.from(encode(encoding, [positionOf(game)]).observations.buffer).toString("base64");
  },
  aim: ({ x, y, means, ...game }) => aimAt(positionOf(game), x, y, means),
  record: ({ players, ...game }) => recordToJson({ position: positionOf(game), players }),
  async file(bytes) {
    const games = [];
    try {
      for await (const game of readGames(new Blob([Buffer.from(bytes, "base64")]), DEFAULT_RULES)) {
        const position = replay(game.rules, game.path);
        games.push({ ...recordToJson({ ...game, position }), assumed: game.assumed });
      }
    } catch (error) {
      return { games, refused: refusalText(error) };
    }
    return { ...games[0], games };
  },
  writeLink: (game) => linkFragment(positionOf(game)),
  readLink: (fragment) => recordToJson({ position: positionFromLink(fragment) }),
  writeSaved: (game) => savedText({ ...PEOPLE, position: positionOf(game), players: null }),
  saved(text) {
    const { match, preferences, fault } = readSaved(text);
    return { game: recordToJson(match), computers: match.computers, preferences, fault };
  },
  messages: (language) => LANGUAGES[language],
};

const results = [];
for (const given of JSON.parse(readFileSync(0, "utf8"))) {
  try {
    results.push(await PROBES[process.argv[2]](given));
  } catch (error) {
    results.push({ refused: refusalText(error) });
  }
}
process.stdout.write(JSON.stringify(results));
