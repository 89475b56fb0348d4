// All games in one `.jsonl` file. Each line is a game record, which the commands read too, and its
// "kept" has the rest of what the browser stores.

import { isObject } from "../records/record.js";
import { readSaved, savedText } from "./saved.js";

/** @import { Seating } from "./match.js" */
/** @import { Entry } from "./library.js" */

/**
 * A line for each game. A damaged one goes in up to its last good move, and one with none gets no line.
 * @param {Entry[]} entries @param {(seating: Seating, moveCount: number) => string[] | null} namesOf
 */
export function backupLines(entries, namesOf) {
  return entries.flatMap(({ id, text }) => {
    const saved = readSaved(text);
    const { match, whole, fault, players } = saved;
    if (fault && match.position.moves.length === 0) return [];
    const { game, ...about } = JSON.parse(savedText(match, saved));
    const names = namesOf(match, whole.position.moves.length) ?? undefined;
    const record = { ...game, players: names, kept: { ...about, id, players } };
    return `${JSON.stringify(record)}\n`;
  });
}

/** A game's id and text, if the record is a line of such a file. @param {unknown} data @returns {[string, string] | null} */
export function backedUp(data) {
  const { kept, ...game } = Object(data);
  if (!isObject(kept)) return null;
  const { id, players, ...about } = kept;
  return [
    String(id),
    JSON.stringify({ ...about, game: { ...game, players: players ?? undefined } }),
  ];
}
