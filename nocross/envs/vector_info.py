"""A batch's `info`, laid out as in Gymnasium's vector envs: `_key` marks the rows with `key`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.rewards import ILLEGAL, SHAPED_TERMS
from nocross.envs import own_reward
from nocross.envs.batch import ActionMasks, Actions, Batch
from nocross.envs.stepping import NOBODY

Info = dict[str, Any]
Flags = NDArray[np.bool_]  # one for each row


def batch_info(batch: Batch, masks: ActionMasks, rows: Flags | None = None) -> Info:
    """Return every row's values in fresh arrays. The `rows` are marked, which by default is all."""
    marked = np.ones(batch.size, np.bool_) if rows is None else rows
    winners = batch.episodes["winner"].copy()
    info: Info = {
        "action_mask": masks,
        "_action_mask": marked.copy(),
        "to_move": batch.episodes["to_move"].copy(),
        "_to_move": marked.copy(),
        "winner": winners,
        "_winner": marked & (winners != NOBODY),
    }
    if batch.options.reward_terms:
        info["reward_terms"] = _reward_terms(batch, marked)
        info["_reward_terms"] = marked.copy()
    return info


def _reward_terms(batch: Batch, marked: Flags) -> Info:
    values = batch.episodes["terms"]
    terms: Info = {name: values[:, index].copy() for index, name in enumerate(SHAPED_TERMS)}
    for name in SHAPED_TERMS:
        terms[f"_{name}"] = marked.copy()
    if batch.own_reward is not None:
        terms[own_reward.TERM] = batch.own_reward.terms.copy()
        terms[f"_{own_reward.TERM}"] = marked.copy()
    return terms


def explain_forfeits(batch: Batch, actions: Actions, info: Info) -> None:
    """Add the reasons and the penalties to `info`, if the last step had any illegal action."""
    penalties = batch.episodes["terms"][:, ILLEGAL]
    if not np.count_nonzero(penalties):
        return
    reasons = np.full(batch.size, None)
    for row in np.flatnonzero(penalties).tolist():
        reasons[row] = batch.why_illegal(row, int(actions[row]))
    info["illegal_move"] = reasons
    info["_illegal_move"] = penalties != 0
    if batch.options.reward_terms:
        info["reward_terms"]["illegal"] = penalties.copy()
        info["reward_terms"]["_illegal"] = penalties != 0


def only_rows(info: Info, rows: Flags) -> Info:
    """Return a copy of `info` in which the other rows are unmarked and blank."""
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
