"""Reviewing many games."""

import json
from collections import Counter

import pytest

import nocross
from nocross import Interrupted, Rules
from nocross.game.record import Record
from nocross.game.records import parse_moves, write_records
from nocross.search.proof.prover import Prover
from nocross.study.faults import KINDS

from exact_faults import exact_faults, listed_faults

SMALL = Rules(n=4)


@pytest.fixture(scope="module")
def played():
    return nocross.match("random", "lookahead:1", 12, rules=SMALL)


@pytest.fixture(scope="module")
def summary(played):
    return nocross.review(played)


@pytest.mark.parametrize(("n", "games"), [(4, 12), pytest.param(5, 200, marks=pytest.mark.slow)])
def test_each_players_counts_are_the_exact_solvers(n, games):
    rules = Rules(n=n)
    summary = nocross.review(nocross.match("random", "lookahead:1", games, rules=rules))
    prover = Prover(rules)
    expected = Counter()
    for reviewed in summary.games:
        faults = exact_faults(reviewed.review.game, prover)
        assert listed_faults(reviewed) == faults
        expected.update((reviewed.players[seat], kind, depth) for kind, _, seat, depth in faults)
    counted = {
        (name, kind, depth): count
        for name, player in summary.players.items()
        for kind in KINDS
        for depth, count in player.faults[kind].by_depth.items()
    }
    assert counted == expected
    assert {kind for _, kind, _ in counted} == set(KINDS) - {"estimated_mistake"}


def test_a_start_point_can_be_the_fault():
    rules = Rules(n=3, m=1, alpha=0)
    games = nocross.review(nocross.match("random", "perfect", 8, rules=rules)).games
    for reviewed in games:
        assert listed_faults(reviewed) == exact_faults(reviewed.review.game, Prover(rules))
    assert ("deciding_move", 0) in {(f.kind, f.move) for game in games for f in game.faults}


def test_losses_occasions_stages_and_examples(played, summary):
    first = summary.players["random"]
    second = summary.players["lookahead:1"]
    assert first.lost == [number for number, game in enumerate(played.games, 1) if not game.won]
    kills = second.faults["missed_kill"]
    assert (kills.count, kills.occasions) == (0, len(first.lost))
    thrown = first.faults["thrown_win"]
    stages = Counter(min(fault.move // 2, 2) for fault in thrown.faults)
    assert list(thrown.by_stage.values()) == [stages[0], stages[1], stages[2]]
    assert len({fault.game for fault in thrown.examples}) == 3
    assert thrown.examples[0].depth == min(thrown.by_depth)


def test_the_command_prints_json_and_draws(cli, tmp_path, played, summary):
    path = played.save(tmp_path / "games.jsonl")
    picture = tmp_path / "faults.svg"
    out = cli("review", path, "--workers", 1, "--plot", picture).out
    player = summary.players["random"]
    lines = out.splitlines()
    thrown = lines[lines.index(f"random lost {len(player.lost)} of 12") + 4].split()
    count = player.faults["thrown_win"]
    assert thrown[:4] == ["thrown", "wins", str(count.count), str(count.occasions)]
    assert thrown[-3:] == [f"{fault.game}:{fault.move}" for fault in count.examples]
    assert "Thrown wins by depth" in picture.read_text("utf-8")
    printed = json.loads(cli("review", path, "--workers", 1, "--json").out)
    assert printed == json.loads(json.dumps(summary.summary()))


def test_one_games_chances_are_drawn(cli, tmp_path):
    cli("review", "a1 b1 b2", "--n", 4, "--plot", tmp_path / "chances.svg")
    assert "Player 0's chance" in (tmp_path / "chances.svg").read_text("utf-8")


def test_ctrl_c_keeps_the_games_that_are_done(played, summary):
    seen = []

    def stop(stage, done, total):
        seen.append((done, total))
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        nocross.review(played, on_progress=stop)
    kept = stopped.value.result
    assert (kept.partial, seen) == (True, [(0, 12), (1, 12), (2, 12)])
    assert [game.faults for game in kept.games] == [game.faults for game in summary.games[:2]]


def test_games_without_names_or_an_end_are_summed_up_by_seat():
    players = nocross.review([parse_moves("a1 b1 b2", SMALL)]).players
    assert [(name, player.lost) for name, player in players.items()] == [
        ("Player 0", []),
        ("Player 1", []),
    ]
    assert not any(player.faults["deciding_move"].count for player in players.values())


def test_the_spellings_of_a_name_are_one_player():
    names = [("runs/zoé", "other"), (" other", "runs/zoe\u0301/")]
    players = nocross.review([Record(SMALL, ((0, 0),), pair) for pair in names]).players
    assert {name: player.games for name, player in players.items()} == {"runs/zoé": 2, "other": 2}


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (Record(SMALL, ((0, 0), (0, 0))), "game 2: move 1"),
        (Record(Rules(n=5), ((0, 0),)), "game 2 has n=5"),
    ],
)
def test_a_bad_game_is_named_before_any_work(cli, tmp_path, second, cause):
    write_records(tmp_path / "games.jsonl", [Record(SMALL, ((0, 0),)), second])
    assert cause in cli("review", tmp_path / "games.jsonl").error


@pytest.mark.slow
def test_workers_give_the_same_summary(played, summary):
    assert nocross.review(played, workers=2).summary() == summary.summary()
