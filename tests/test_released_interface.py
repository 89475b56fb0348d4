"""The interface of release 0.1.0, used as a user's program would use it.

Every expected value is what that release gave. Additions are allowed; never edit a value here to
make a change pass. Where the changelog gives an upgrade step, the test takes that step.
"""

import hashlib
import io
import json
import pickle
import re
import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import nocross

STORED = Path(__file__).parent / "stored" / "v1"
TWO_SEATS, VERSUS = "nocross:NoCrossLines-v0", "nocross:NoCrossLinesVs-v0"
RULES_5 = {"n": 5, "m": 3, "alpha": 0.8, "Emax": 12}
RULE_FLAGS = "--n --m --alpha --emax --Emax"
MATCH_KEYS = "games wins win_rate interval wins_by_seat games_by_seat distinct_games"
SCORE_KEYS = "positions correct chance share interval"


def digest(*arrays):
    """A short fingerprint of the arrays' types, shapes and values."""
    hashed = hashlib.sha256()
    for array in map(np.asarray, arrays):
        hashed.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return hashed.hexdigest()[:12]


def picked(mapping, keys):
    """The values of these keys. Other keys may have been added."""
    return [mapping[key] for key in keys.split()]


def missing(mapping, keys):
    return set(keys.split()) - set(mapping)


def some_legal(mask, turn):
    legal = np.flatnonzero(mask)
    return int(legal[(7 * turn + 3) % len(legal)]) if len(legal) else 0


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Run `python -m nocross ...` in this process, and return what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["nocross", *line.split()])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module("nocross", run_name="__main__")
        printed = capsys.readouterr()
        assert (stop.value.code or 0) == status, printed.err
        return printed.out

    return run


def test_the_default_rules_and_the_symmetries():
    assert nocross.Rules() == nocross.Rules(14, 3, 0.8, 12)
    assert nocross.symmetries(n=2).tolist() == [
        [0, 1, 2, 3],
        [1, 0, 3, 2],
        [2, 3, 0, 1],
        [3, 2, 1, 0],
        [0, 2, 1, 3],
        [2, 0, 3, 1],
        [1, 3, 0, 2],
        [3, 1, 2, 0],
    ]


def test_a_game():
    game = nocross.Game(rules=nocross.Rules(n=4, m=2, alpha=0.5, Emax=2.25))
    assert (game.phase, game.to_move, game.winner, game.is_over) == (0, 0, None, False)
    game.push(0)
    game.push(action=2)
    with pytest.raises(nocross.IllegalMoveError, match="b1 is illegal: doubles back over a1–c1"):
        game.push(1)
    with pytest.raises(ValueError, match="a1 is illegal"):
        game.push(0)
    assert (game.moves, game.path, game.phase, game.to_move) == ([0, 2], [(0, 0), (2, 0)], 2, 1)
    assert (game.energies, game.legal_moves()) == ((0.0, 2.0), [3, 5, 6, 7, 10])
    assert game.legal_mask().dtype == bool
    assert np.flatnonzero(game.legal_mask()).tolist() == game.legal_moves()
    again = nocross.Game.from_moves(actions=[0, 2], rules=game.rules)
    others = [game.copy(), pickle.loads(pickle.dumps(game)), again]
    assert (game.pop(), game.moves) == (2, [0])
    assert [(other.moves, other.rules.n) for other in others] == [([0, 2], 4)] * 3


def test_records(tmp_path):
    from nocross.game.record import Record
    from nocross.game.records import load_game, parse_moves, write_records

    file, rules = tmp_path / "game.json", nocross.Rules(n=5)
    game = parse_moves(text="a1 c2", rules=rules)
    write_records(path=file, records=[Record.of(game=game, players=("me", "you"))])
    written = picked(json.loads(file.read_text()), "format version rules path players")
    assert written == ["nocross-game", 1, RULES_5, [[0, 0], [2, 1]], ["me", "you"]]
    assert (load_game(path=file).moves, load_game(file).rules) == ([0, 7], rules)
    (tmp_path / "typed.txt").write_text("(0,0) (2,1)")
    assert load_game(tmp_path / "typed.txt", rules=rules).moves == [0, 7]
    assert load_game(tmp_path / "typed.txt").moves == [0, 16]


def test_the_solver():
    from nocross.search.solve import solve

    game = nocross.Game.from_moves([0], nocross.Rules(n=4))
    for solution in (solve(game), solve(game=game, nodes=100_000), solve(game, seconds=600)):
        assert (solution.verdict, solution.winning_moves) == ("win", [3, 12])
        assert (solution.losing_moves, solution.undecided_moves) == ([1, 2, 4, 5, 6, 8, 9, 10], [])
        assert solution.line[0] in (3, 12)
        assert solution.nodes > 0


@pytest.mark.parametrize("env_id", ["NoCrossLines-v0", "NoCrossLinesVs-v0"])
def test_the_entry_points(env_id):
    spec = gymnasium.spec(env_id)
    assert spec.entry_point == "nocross.envs.single:NoCrossLinesEnv"
    assert spec.vector_entry_point == "nocross.envs.vector:NoCrossLinesVectorEnv"
    env = gymnasium.make(env_id)
    assert isinstance(env.unwrapped, nocross.NoCrossLinesEnv)
    assert env.action_space == gymnasium.spaces.Discrete(196)
    assert env.observation_space == gymnasium.spaces.Box(0, 1, (592,), np.float32)


DESIGNERS = {"pressure": 0.9, "missed_kill": 0}  # the upgrade step in CHANGELOG.md

# The id and its options; then the length, the winner, the summed reward and the arrays' digest.
EPISODES = [
    (TWO_SEATS, {"reward_weights": DESIGNERS}, (46, 0, 17.2815, "4c6adb998b51")),
    (
        TWO_SEATS,
        {"encoding": "planes", "encoding_version": 1, "reward": "sparse"},
        (46, 0, 1.0, "1693bcc2f495"),
    ),
    (
        TWO_SEATS,
        {"n": 6, "m": 2, "alpha": 1, "Emax": 4, "reward_weights": DESIGNERS | {"pressure": 2}},
        (19, 1, 21.113, "61604785ebb3"),
    ),
    (VERSUS, {}, (36, 0, 1.0, "72ce78dcc506")),
    (
        VERSUS,
        {"opponent": "lookahead:2", "seat": 1, "reward": "shaped"},
        (22, 0, -7.3723, "3bf1568a79d9"),
    ),
    (
        VERSUS,
        {"opponent": "uct:30", "seat": 0, "on_illegal": "raise"},
        (11, 1, -1.0, "2e7c150e688c"),
    ),
]


@pytest.mark.parametrize(("env_id", "options", "expected"), EPISODES)
def test_a_seeded_episode(env_id, options, expected):
    env = gymnasium.make(env_id, **options)
    observation, info = env.reset(seed=11)
    seen, total, terminated = [observation, info["action_mask"]], 0.0, False
    while not terminated:
        assert info["to_move"] == env.unwrapped.game.to_move
        action = some_legal(info["action_mask"], len(seen))
        observation, reward, terminated, truncated, info = env.step(action)
        assert not truncated
        assert sum(picked(info["reward_terms"], "pressure blunder kill win")) == pytest.approx(
            reward
        )
        seen += [observation, info["action_mask"]]
        total += reward
    length = len(env.unwrapped.game.moves)
    assert (length, info["winner"], round(total, 4), digest(*seen)) == expected


def test_unseeded_resets_go_on_from_the_last_seed():
    env = gymnasium.make(VERSUS)
    env.reset(seed=3)
    openings = []
    for _ in range(6):
        env.reset()
        openings.append(env.unwrapped.game.moves)
    assert openings == [[], [178, 191], [], [], [97, 110], []]


# The id and its options; then the episodes finished, the summed reward and the arrays' digest.
BATCHES = [
    (TWO_SEATS, {"reward_weights": DESIGNERS}, (3, 48.7596, "9c4b78c50182")),
    (VERSUS, {"threads": 1}, (10, 0.0, "4034898c2eb2")),
    (
        VERSUS,
        {"autoreset_mode": "SameStep", "opponent": "lookahead:2"},
        (13, -13.0, "0b01ee6d4cf7"),
    ),
    (VERSUS, {"autoreset_mode": "Disabled", "n": 6}, (30, 4.0, "cfca5df96bb3")),
]


@pytest.mark.parametrize(("env_id", "options", "expected"), BATCHES)
def test_a_seeded_batch(env_id, options, expected):
    envs = gymnasium.make_vec(env_id, 3, **options)
    observations, info = envs.reset(seed=5)
    seen, total, finished = [observations], 0.0, 0
    for turn in range(60):
        actions = np.array([some_legal(mask, turn) for mask in info["action_mask"]])
        observations, rewards, terminated, truncated, info = envs.step(actions)
        seen += [observations, info["action_mask"], terminated, truncated]
        total, finished = total + float(rewards.sum()), finished + int(terminated.sum())
        if options.get("autoreset_mode") == "Disabled" and terminated.any():
            observations, _ = envs.reset(options={"reset_mask": terminated})
            info = {"action_mask": envs.unwrapped.action_masks()}
    assert (finished, round(total, 4), digest(*seen)) == expected


def test_states_and_starts():
    env = gymnasium.make(TWO_SEATS, render_mode="ansi").unwrapped
    first, _ = env.reset(options={"moves": "g7 h9 j8"})
    state = env.get_state()
    env.step(108)
    assert pickle.loads(pickle.dumps(env)).game.moves == [90, 119, 107, 108]
    observation, info = env.set_state(state)
    assert digest(observation) == digest(first)
    assert (
        digest(env.action_masks()) == digest(env.action_mask()) == digest(info["action_mask"] > 0)
    )
    assert isinstance(env.render(), str)
    envs = gymnasium.make_vec(TWO_SEATS, 2).unwrapped
    envs.reset(options={"moves": [90, 119, 107]})
    states = envs.get_state()
    envs.step([108, 108])
    envs.set_state(states)
    assert [game.moves for game in envs.games] == [[90, 119, 107]] * 2


@pytest.mark.parametrize(("reward", "penalty"), [("shaped", -8), ("sparse", -1)])
def test_an_illegal_action_forfeits(reward, penalty):
    weights = DESIGNERS if reward == "shaped" else None
    env = gymnasium.make(TWO_SEATS, reward=reward, reward_weights=weights)
    env.reset(options={"moves": "c3 e3"})
    _, paid, terminated, _, info = env.step(31)
    assert (paid, info["reward_terms"]["illegal"], terminated) == (penalty, penalty, True)
    assert picked(info, "winner illegal_move") == [0, "d3 is illegal: doubles back over c3–e3"]


@pytest.mark.parametrize(
    ("layout", "key", "mask_key", "dtype"),
    [
        ("pettingzoo", "observation", "action_mask", np.int8),
        ("rllib", "observations", "action_mask", np.float32),
        ("tianshou", "obs", "mask", bool),
    ],
)
def test_dict_observations(layout, key, mask_key, dtype):
    observation, _ = gymnasium.make(VERSUS, dict_obs=layout).reset(seed=0)
    assert observation.keys() == {key, mask_key}
    assert (observation[key].shape, observation[mask_key].dtype) == ((592,), dtype)


def test_any_object_that_selects_moves_is_an_opponent():
    class Lowest:
        def select_move(self, game):
            return game.legal_moves()[0]

    env = gymnasium.make(VERSUS, opponent=Lowest(), seat=1)
    env.reset(seed=0)
    assert env.unwrapped.game.moves == [0, 1]


def test_pettingzoo():
    import pettingzoo

    import nocross.pettingzoo

    makers = nocross.pettingzoo.env, nocross.pettingzoo.raw_env
    for env in (*(make(n=3) for make in makers), pettingzoo.make("aec", "nocross_lines-v0", n=3)):
        env.reset(seed=0)
        turns, actions = [], iter([1, 7, 0, 6, None, None])
        for agent in env.agent_iter():
            observation, reward, terminated, _, _ = env.last()
            turns.append((agent, int(observation["action_mask"].sum()), reward, terminated))
            env.step(next(actions))
        assert turns == [
            ("player_0", 9, 0.0, False),
            ("player_0", 8, 0.0, False),
            ("player_1", 6, 0.0, False),
            ("player_0", 2, 0.0, False),
            ("player_1", 0, -1.0, True),
            ("player_0", 0, 1.0, True),
        ]


@pytest.mark.parametrize(
    ("spec", "moves"),
    [
        ("random", "77 47 33 35 80 68 27 26 53 10 36 24 51 66 52 38 67 54 40"),
        (
            "lookahead:2",
            "77 47 33 35 80 68 27 37 53 38 54 67 52 66 21 2 19 44 56 73 46 75 88 101 156 98 140 "
            "169 170 155 171 117 130 89 103 146 173 185 183 172 159 158 131 145",
        ),
        (
            "lookahead:4",
            "77 47 33 35 79 66 24 23 51 5 30 57 46 91 103 74 89 90 60 101 70 85 100 131 173 118 "
            "161 175 165 136 109 55 53 11 22 36 21 9 10",
        ),
        ("uct:200", "77 90 87 84 72 30 70 56 29 18 6 4 2 1 0 42 15 17"),
    ],
)
def test_a_seeded_game_of_a_frozen_baseline(spec, moves):
    agent, game = nocross.make_agent(spec=spec, seed=4), nocross.Game()
    while not game.is_over:
        game.push(agent.select_move(game))
    assert " ".join(map(str, game.moves)) == moves


@pytest.mark.parametrize(
    "spec",
    ["perfect", "uct:0.01s", "ppo", "alphazero", "ppo:8", "alphazero:8", "alphazero:0.01s", "best"],
)
def test_every_other_kind_of_spec_plays(spec):
    game = nocross.Game.from_moves([161, 146, 144, 127, 168, 142])
    action = nocross.make_agent(spec, seed=0).select_move(game)
    assert isinstance(action, int)
    assert action in game.legal_moves()


FLAGS = {
    "export": "--output -o --opset",
    "fairness": f"--agent --games --seed --workers --plot --json {RULE_FLAGS}",
    "grade": f"--positions --file --save --games --seed --json {RULE_FLAGS}",
    "match": f"--games --opening-plies --seed --json --save --overwrite {RULE_FLAGS}",
    "plot": "--save",
    "rate": f"--games --opening-plies --seed --workers --ray --plot --json {RULE_FLAGS}",
    "solve": f"--seconds --nodes --json {RULE_FLAGS}",
    "train": "--preset --config --out --steps --minutes --seed --device --reward "
    f"--checkpoint-every --init --resume --workers --ray {RULE_FLAGS}",
    "web": "--out --model --host --port --runtime",
}


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_has_its_flags(command, name):
    listed = re.findall(r"^  (-[\w-]+)(?:, (-[\w-]+))?", command(f"{name} -h"), re.MULTILINE)
    assert not missing([flag for flags in listed for flag in flags], FLAGS[name])


def test_version(command):
    assert command("--version") == f"nocross {nocross.__version__}\n"


def test_match_and_check(command):
    line = "match lookahead:2 random --games 20 --opening-plies 1 --seed 7 --n 5 --json"
    report = json.loads(command(f"{line} --save games.jsonl"))
    assert picked(report, "a b rules seed opening_plies") == [
        "lookahead:2",
        "random",
        RULES_5,
        7,
        1,
    ]
    assert [round(end, 4) for end in report["interval"]] == [0.699, 0.9721]
    assert picked(report, MATCH_KEYS.replace("interval", "")) == [
        20,
        18,
        0.9,
        [8, 10],
        [10, 10],
        20,
    ]
    checked = json.loads(command("check games.jsonl --game 2 --json"))
    assert picked(checked, "game rules ok illegal_move disagreements") == [
        2,
        RULES_5,
        True,
        None,
        [],
    ]
    assert picked(checked, "path winner") == [
        [[0, 2], [1, 0], [1, 2], [2, 2], [4, 0], [4, 3], [3, 3], [0, 3], [3, 2]],
        1,
    ]


def test_check_on_an_illegal_move_and_on_random_games(command):
    Path("game.txt").write_text("a1 c1 b2 b1")
    report = json.loads(command("check game.txt --json", status=1))
    assert picked(report, "ok path winner") == [False, [[0, 0], [2, 0], [1, 1]], None]
    assert picked(report["illegal_move"], "number point reason") == [
        3,
        [1, 0],
        "b1 is illegal: touches a1–c1",
    ]
    command("check absent.txt", status=2)
    report = json.loads(command("check --random 2 --seed 0 --n 5 --json"))
    assert picked(report, "ok rules seed games disagreements path") == [
        True,
        RULES_5,
        0,
        2,
        [],
        None,
    ]
    assert report["positions"] == 20


def test_view(command):
    rules = "--n 4 --m 2 --alpha 0.5 --Emax 2.5"
    line = f"view --first random --second lookahead:2 --seed 3 {rules} --last 2 --save end.svg"
    assert command(line).startswith(
        "Legal: Player 1 (lookahead:2) wins after 4 segments (n=4, m=2, alpha=0.5, Emax=2.5)"
    )
    assert re.findall(r"Move (\d+):", Path("end.svg").read_text("utf-8")) == ["3", "4"]
    Path("games.jsonl").write_text('{"path": []}\n{"path": [[6, 6], [7, 8], [9, 7]]}')
    command("view games.jsonl --game 2 --move 1 --model ppo --forced-wins --autoplay --save a.svg")
    picture = Path("a.svg").read_text("utf-8")
    assert all(text in picture for text in ("Move 1: g7–h9", "Policy: ", "Solver: unknown"))


def test_play(command, monkeypatch):
    Path("games.jsonl").write_text('{"path": []}\n{"path": [[0, 0]]}')
    Path("mine.json").write_text("old")
    monkeypatch.setattr(sys, "stdin", io.StringIO("quit"))
    options = "--vs lookahead:2 --seat 1 --seed 4 --terminal --n 5 --emax 2"
    command(f"play games.jsonl --game 2 {options} --save mine.json --overwrite")
    saved = picked(json.loads(Path("mine.json").read_text()), "rules players path")
    assert saved == [RULES_5 | {"Emax": 2}, ["lookahead:2", "human"], [[0, 0], [2, 0]]]


def test_rate(command):
    report = json.loads(command("rate lookahead:2 --games 20 --n 5 --workers 1 --json"))
    assert picked(report, "rules seed opening_plies") == [RULES_5, 0, 0]
    assert [(row["agent"], round(row["elo"])) for row in report["agents"]] == [
        ("lookahead:2", 221),
        ("random", 0),
    ]
    assert not missing(report["agents"][0], "interval seconds_per_move")
    assert [picked(match, "a b games wins") for match in report["matches"]] == [
        ["lookahead:2", "random", 20, 16]
    ]
    assert not missing(report["matches"][0], MATCH_KEYS)


def test_grade(command):
    report = json.loads(command("grade perfect --positions 6 --games 2 --n 4 --json"))
    assert picked(report, "agent seed positions correct share") == ["perfect", 0, 6, 6, 1]
    assert not missing(report, f"rules {SCORE_KEYS}")
    assert not missing(report["by_depth"][0], f"depth {SCORE_KEYS}")
    assert not missing(report["left_out"], "repeated not_critical unsolved")
    assert not missing(report["won_games"], MATCH_KEYS)


def test_fairness(command):
    report = json.loads(command("fairness --agent random --games 18 --n 3 --workers 1 --json"))
    assert not missing(report, "rules win_rate interval")
    assert picked(report, "agent seed games wins distinct_games") == ["random", 0, 18, 3, 18]
    assert picked(report, "games_by_length wins_by_start games_by_start") == [
        [0, 0, 1, 3, 7, 0, 7],
        [1, 0, 0, 1, 0, 0, 1, 0, 0],
        [2, 2, 2, 2, 2, 2, 2, 2, 2],
    ]


def test_solve(command):
    report = json.loads(command("solve b1 --n 3 --json"))
    assert picked(report, "moves to_move verdict undecided_moves") == [[1], 0, "win", []]
    assert picked(report, "winning_moves losing_moves") == [[0, 2, 7], [3, 4, 5, 6, 8]]
    assert not missing(report, "rules line nodes")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("flat", [5, 4, 9, 3, 15, 10, 13, 12, 8]),
        ("planes", [5, 3, 6, 7, 9, 8, 12, 10, 13, 11, 15, 14]),
    ],
)
def test_maskable_ppo_loads_a_stored_zip(name, expected):
    """The zip's pickles name our classes, so those must stay where they are."""
    from sb3_contrib import MaskablePPO

    model = MaskablePPO.load(STORED / f"{name}.zip", device="cpu")
    env = gymnasium.make(TWO_SEATS, n=round(model.action_space.n**0.5), encoding=name)
    observation, _ = env.reset(options={"moves": "b2"})
    terminated = False
    while not terminated:
        mask = env.unwrapped.action_masks()
        action, _ = model.predict(observation, action_masks=mask, deterministic=True)
        observation, _, terminated, _, _ = env.step(action)
    assert env.unwrapped.game.moves == expected
