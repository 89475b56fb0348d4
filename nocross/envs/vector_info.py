"""A batch's `info`, laid out as in Gymnasium's vector envs: `_key` marks the rows with `key`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.rewards import ILLEGAL, TERMS
from nocross.envs import own_reward
from nocross.envs.batch import ActionMasks, Actions, Batch
from nocross.envs.stepping import NOBODY

Info = dict[str, Any]
Flags = NDArray[np.bool_]

_TERM_MARKS = [f"_{term}" for term in TERMS[:ILLEGAL]]


def batch_info(batch: Batch, masks: ActionMasks, rows: Flags | None = None) -> Info:
    """Every row's values, of which `rows` are marked: by default, all."""
    episodes = batch.episodes
    winners = episodes["winner"].copy()
    marks = np.ones((4 + ILLEGAL, batch.size), np.bool_)
    marks[-1] = winners != NOBODY
    if rows is not None:
        marks &= rows
    info: Info = {
        "action_mask": masks,
        "_action_mask": marks[-4],
        "to_move": episodes["to_move"].copy(),
        "_to_move": marks[-3],
        "winner": winners,
        "_winner": marks[-1],
    }
    if batch.options.reward_terms:
        terms = dict(zip(TERMS, episodes["terms"].T[:ILLEGAL].copy(), strict=False))
        terms.update(zip(_TERM_MARKS, marks, strict=False))
        if batch.own_reward is not None:
            terms[own_reward.TERM] = batch.own_reward.terms.copy()
            terms[f"_{own_reward.TERM}"] = marks[-2].copy()
        info["reward_terms"] = terms
        info["_reward_terms"] = marks[-2]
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
