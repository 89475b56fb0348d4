"""A batch's `info`, laid out as in Gymnasium's vector envs: `_key` marks the rows with `key`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.rewards import ILLEGAL
from nocross.envs.batch import ActionMasks, Actions, Batch
from nocross.envs.stepping import NOBODY

Info = dict[str, Any]
Flags = NDArray[np.bool_]


def batch_info(batch: Batch, masks: ActionMasks, rows: Flags | None = None) -> Info:
    """Every row's values, of which `rows` are marked: by default, all."""
    episodes = batch.episodes
    winners, marks = episodes["winner"].copy(), np.ones((8, batch.size), np.bool_)
    marks[7] = winners != NOBODY
    if rows is not None:
        marks &= rows
    info: Info = {
        "action_mask": masks,
        "_action_mask": marks[4],
        "to_move": episodes["to_move"].copy(),
        "_to_move": marks[5],
        "winner": winners,
        "_winner": marks[7],
    }
    if batch.options.reward_terms:
        pressure, blunder, kill, win = episodes["terms"].T[:ILLEGAL].copy()
        terms = {"pressure": pressure, "blunder": blunder, "kill": kill, "win": win}
        terms.update(zip(("_pressure", "_blunder", "_kill", "_win"), marks, strict=False))
        info["reward_terms"], info["_reward_terms"] = terms, marks[6]
    return info


def explain_forfeits(batch: Batch, actions: Actions, info: Info) -> None:
    """Add the reasons and the penalties, if the step just made had any illegal action."""
    penalties = batch.episodes["terms"][:, ILLEGAL]
    if not np.count_nonzero(penalties):
        return
    reasons = np.full(batch.size, None)
    for row in np.flatnonzero(penalties).tolist():
        reasons[row] = batch.why_illegal(row, int(actions[row]))
    info |= {"illegal_move": reasons, "_illegal_move": penalties != 0}
    if batch.options.reward_terms:
        info["reward_terms"] |= {"illegal": penalties.copy(), "_illegal": penalties != 0}


def only_rows(info: Info, rows: Flags) -> Info:
    """A copy in which the other rows are unmarked and blank."""
    kept: Info = {}
    for key, value in info.items():
        if isinstance(value, dict):
            kept[key] = only_rows(value, rows)
        elif key in ("winner", "illegal_move"):  # blank already, wherever a game goes on
            kept[key] = value
        else:
            kept[key] = np.zeros_like(value)
            kept[key][rows] = value[rows]
    return kept
