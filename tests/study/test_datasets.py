"""Writing datasets, going on with them, and loading them. Never regenerate stored/datasets/."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from nocross import Game, Interrupted, NocrossError, Rules, encode, symmetries
from nocross.encoding.steps import legal_steps
from nocross.study.datasets import selfplay as selfplay_module
from nocross.study.datasets.load_dataset import load_dataset
from nocross.study.datasets.selfplay import selfplay
from nocross.support.folder_lock import locked_folder

TESTS = Path(__file__).parents[1]
MODEL = TESTS / "stored/v1/flat.onnx"
RULES = Rules(n=4)
SAMPLE = TESTS / "stored/datasets/v1"
FIRST = "shard-0000000.npz"
REPETITIVE = {"root": "puct", "noise_share": 0, "endgame_starts": 0, "temperature": 0}


def write(folder, games=30, player=f"{MODEL}:4", **changes):
    settings = {"shard_games": 6, "workers": 1, "random_plies": 1, **REPETITIVE}
    return selfplay(player, folder, games, **settings | changes)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*") if path.name != ".lock"}


def arrays(path):
    with np.load(path, allow_pickle=False) as shard:
        return dict(shard)


def positions(folder):
    """Each line so far, its policy and value, the move played and the winner, by NumPy alone."""
    for shard in map(arrays, sorted(folder.glob("*.npz"))):
        columns = (shard[name] for name in ("games", "plies", "policies", "values"))
        for game, ply, policy, value in zip(*columns, strict=True):
            moves = shard["moves"][game]
            yield moves[:ply], policy.astype(float), value, moves[ply], shard["winners"][game]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return write(tmp_path_factory.mktemp("dataset"))


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole.folder, tmp_path / "copy")


def test_games_are_whole_and_distinct_even_when_mirrored(whole):
    images = set()
    for shard in map(arrays, whole.folder.glob("*.npz")):
        for row, (padded, winner) in enumerate(zip(shard["moves"], shard["winners"], strict=True)):
            moves = padded[padded >= 0]
            plies = shard["plies"][shard["games"] == row]
            assert Game.from_moves(moves, RULES).winner == winner
            assert plies.tolist() == list(range(plies[0], len(moves)))
            images.add(min(map(tuple, symmetries(4)[:, moves])))
    assert (len(images), whole.games, whole.new_games, whole.shards) == (30, 30, 30, 5)
    assert whole.positions == len(list(positions(whole.folder)))
    assert whole.repeats > 0


def test_a_dataset_grows_into_the_same_files(whole, tmp_path):
    assert [write(tmp_path, games).new_games for games in (4, 20, 30, 30, 9)] == [4, 16, 10, 0, 0]
    assert contents(tmp_path) == contents(whole.folder)


def test_the_command_passes_its_settings_on_and_prints_the_result(cli, tmp_path):
    command = ["selfplay", f"{MODEL}:4", "--out", tmp_path, "--workers", 1, "--m", 2]
    report = json.loads(cli(*command, "--games", 3, "--temperature", 0, "--json").out)
    assert (report["games"], report["rules"]["m"], report["partial"]) == (3, 2, False)
    assert "games: 5, of which 2 are new" in cli(*command, "--games", 5, "--temperature", 0).out
    assert "temperature 0.0, not 1.0" in cli(*command).error


def test_another_seed_gives_other_games(whole, tmp_path):
    write(tmp_path, 6, seed=np.int64(1))
    assert contents(tmp_path)[FIRST] != contents(whole.folder)[FIRST]


def test_ctrl_c_keeps_every_finished_game(whole, tmp_path):
    def stop(stage, done, total):
        if done == 15:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        write(tmp_path, on_progress=stop)
    assert (stopped.value.result.games, stopped.value.result.partial) == (15, True)
    assert write(tmp_path).new_games == 15
    assert contents(tmp_path) == contents(whole.folder)


def test_a_deleted_shard_is_written_again_and_a_half_written_one_removed(whole, copy):
    (copy / "shard-0000002.npz").rename(copy / ".shard-0000002.npz.0123.partial")
    assert load_dataset(copy, allow_missing=True).games == 24
    assert write(copy).new_games == 6
    assert contents(copy) == contents(whole.folder)


@pytest.mark.parametrize("lost", [[0], [2], [4], [3, 4], [0, 1, 2, 3, 4]], ids=str)
def test_a_missing_shard_is_named(copy, lost):
    for index in lost:
        (copy / f"shard-000000{index}.npz").unlink()
    message = f"lacks {len(lost)} of its 5 shards, first shard-000000{lost[0]}.npz"
    with pytest.raises(NocrossError, match=message):
        load_dataset(copy)


def test_a_gap_shows_in_a_dataset_that_has_no_count_of_its_shards(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "copy")
    (folder / FIRST).unlink()
    with pytest.raises(NocrossError, match=f"lacks 1 of its 2 shards, first {FIRST}"):
        load_dataset(folder)


def test_running_out_of_distinct_games_is_said_and_keeps_those_found(tmp_path, monkeypatch):
    monkeypatch.setattr(selfplay_module, "_MOST_REPEATS", 20)
    with pytest.raises(NocrossError, match="20 games in a row were repeats"):
        write(tmp_path, random_starts=0, final_temperature=0)
    assert load_dataset(tmp_path).games == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "other settings .seed 0, not 1"),
        ({"player": f"{MODEL}:5", "rules": {"m": 2}}, "m 3, not 2; simulations 4, not 5"),
        ({"player": f"{MODEL.with_stem('planes')}:4"}, "the model flat.onnx with SHA-256"),
        ({"shard_games": 7}, "shard_games 6, not 7"),
        ({"player": MODEL}, "needs a model and its simulations"),
        ({"player": f"{MODEL}:1s"}, "needs a model and its simulations"),
        ({"player": f"{MODEL}:1"}, "simulations must be a whole number of at least 2"),
        ({"player": f"{MODEL}:4:t1"}, "temperature as a setting"),
        ({"rules": {"n": 5}}, "plays on 4×4, not on 5×5"),
        ({"temperature": float("nan")}, "temperature must be a finite number"),
        ({"random_starts": 0.8, "endgame_starts": 0.3}, "add up to more than 1"),
        ({"temprature": 1}, "there is no setting 'temprature'"),
        ({"games": 0}, "games must be"),
    ],
)
def test_a_refused_run_changes_nothing(whole, copy, changes, message):
    with pytest.raises(NocrossError, match=message):
        write(copy, **{"games": 40} | changes)
    assert contents(copy) == contents(whole.folder)


def test_a_second_process_and_somebody_elses_folder_are_refused(copy, tmp_path):
    with locked_folder(copy, "testing"), pytest.raises(NocrossError, match="another process is"):
        write(copy)
    with pytest.raises(NocrossError, match="is not empty"):
        write(tmp_path)
    with pytest.raises(NocrossError, match="is not a dataset"):
        load_dataset(tmp_path)
    assert list(tmp_path.iterdir()) == [copy]


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"version": 2, "rules": 0}, "written by a newer nocross"), ({"seed": []}, "json is damaged")],
)
@pytest.mark.parametrize("call", [write, load_dataset])
def test_a_newer_or_damaged_description_is_refused(copy, call, changes, message):
    path = copy / "dataset.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(NocrossError, match=message):
        call(copy)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("moves", lambda a: a + 16, "moves should be from -1 to 15"),
        ("moves", lambda a: a.clip(max=0), "row 0 is not a whole game"),
        ("moves", lambda a: np.roll(a, 1, axis=1), "row 0 is not a whole game"),
        ("moves", lambda a: np.where(np.arange(16) < 2, a, -1), "row 0 is not a whole game"),
        ("moves", lambda a: a[:, :9], "moves should be int16 of shape"),
        ("winners", lambda a: 1 - a, "with that winner"),
        ("games", lambda a: a + 6, "position 0 is out of order"),
        ("plies", lambda a: a + 16, "position 0 is out of order"),
        ("plies", lambda a: a.astype(float), "plies should be int16"),
        ("policies", lambda a: a * np.nan, "policies should be from 0 to 1"),
        ("policies", lambda a: a * 0 + 0.0625, "weight on an illegal move"),
        ("policies", lambda a: np.tile(a, 200), "too large for 6 games"),
        ("values", lambda a: a * np.nan, "values should be from -1 to 1"),
        ("values", lambda a: np.array([print], object), "allow_pickle"),
    ],
)
def test_a_shard_is_checked_before_it_is_replayed(copy, name, change, message):
    shard = arrays(copy / FIRST)
    np.savez(copy / FIRST, **shard | {name: change(shard[name])})
    with pytest.raises(NocrossError, match=f"{FIRST} is damaged .*{message}"):
        next(load_dataset(copy).batches(shuffle=False))


def test_damaged_bytes_are_refused_or_change_nothing(copy):
    sound = (copy / FIRST).read_bytes()
    dataset = load_dataset(copy)
    refusals = 0
    (expected,) = dataset.batches(seed=0, shards=slice(1))
    for at in range(0, len(sound), 23):
        for data in (sound[:at], sound[:at] + bytes([sound[at] ^ 0x55]) + sound[at + 1 :]):
            (copy / FIRST).write_bytes(data)
            try:
                np.testing.assert_equal(list(dataset.batches(seed=0, shards=slice(1))), [expected])
            except NocrossError:
                refusals += 1
    assert refusals > 1.5 * len(sound) / 23


@pytest.mark.parametrize("data", [b"", None], ids=["empty", "a copy of another"])
def test_a_rerun_names_a_damaged_shard_and_the_remedy(copy, data):
    (copy / "shard-0000001.npz").write_bytes((copy / FIRST).read_bytes() if data is None else data)
    with pytest.raises(NocrossError, match=r"shard-0000001\.npz is damaged .* delete it"):
        write(copy)


@pytest.mark.parametrize("encoding", ["flat", "planes", "compact", "relative"])
def test_batches_are_what_an_env_shows_with_targets_on_its_actions(whole, encoding):
    batches = list(load_dataset(whole.folder).batches(7, encoding, symmetries=False, shuffle=False))
    assert {len(batch.values) for batch in batches[:-1]} == {7}
    rows = (row for batch in batches for row in zip(*batch, strict=True))
    for row, (line, policy, value, move, winner) in zip(rows, positions(whole.folder), strict=True):
        game = Game.from_moves(line, RULES)
        (observation, mask, shares, target, action, result) = row
        points = legal_steps(game) if encoding == "relative" else {m: m for m in game.legal_moves()}
        assert np.array_equal(observation, encode(game, encoding))
        assert mask.nonzero()[0].tolist() == list(points)
        assert shares[mask] == pytest.approx(policy[list(points.values())], abs=1e-3)
        assert shares.sum() == pytest.approx(float(policy.any()))
        assert (target, points[action]) == (value, move)
        assert result == (1 if game.to_move == winner else -1)


@pytest.mark.parametrize("encoding", ["flat", "relative"])
def test_a_symmetry_moves_the_targets_with_the_position(whole, encoding):
    (batch,) = load_dataset(whole.folder).batches(1000, encoding, shuffle=False, seed=0)
    used = set()
    for row, (line, policy, _, move, _) in enumerate(positions(whole.folder)):
        fitting = []
        for number, image in enumerate(symmetries(4)):
            game = Game.from_moves(image[line], RULES)
            turned = policy[image.argsort()]
            points = legal_steps(game) if encoding == "relative" else dict(enumerate(range(16)))
            if (
                np.array_equal(batch.observations[row], encode(game, encoding))
                and np.allclose(batch.policies[row, [*points]], turned[[*points.values()]], 0, 1e-3)
                and points.get(batch.actions[row]) == image[move]
            ):
                fitting.append(number)
        assert fitting
        used.add(fitting[0])
    assert len(used) == 8 or encoding == "relative"  # which looks the same from every side


def test_an_epoch_has_each_position_once_in_the_seeds_order(whole):
    def epoch(**options):
        batches = load_dataset(whole.folder).batches(16, symmetries=False, **options)
        return [row.tobytes() for batch in batches for row in batch.observations]

    in_order = epoch(shuffle=False)
    assert epoch(seed=1) == epoch(seed=1) != epoch(seed=2)
    assert Counter(epoch()) == Counter(in_order)
    assert Counter(epoch(shards=slice(1)) + epoch(shards=slice(1, None))) == Counter(in_order)
    shares = [epoch(shards=slice(k, None, 8)) for k in range(8)]
    assert Counter(row for share in shares for row in share) == Counter(in_order)
    assert shares[5:] == [[], [], []]


def test_the_stored_sample_loads_and_goes_on(tmp_path):
    (batch,) = load_dataset(SAMPLE).batches(symmetries=False, shuffle=False)
    assert (len(batch.actions), batch.actions[:9].tolist()) == (43, [0, 5, 9, 13, 6, 14, 15, 7, 1])
    assert batch.values.sum() == pytest.approx(4.018657, abs=1e-4)
    assert (batch.policies**2).sum() == pytest.approx(18.099163, abs=1e-4)
    folder = shutil.copytree(SAMPLE, tmp_path / "more")
    result = selfplay(f"{MODEL.with_stem('planes')}:8", folder, 7, shard_games=3, workers=1)
    assert (result.games, result.new_games) == (7, 2)


@pytest.mark.parametrize("number", [2, 5, 9])
def test_a_copy_of_a_shard_is_not_more_games(copy, number):
    stray = shutil.copy(copy / FIRST, copy / f"shard-{number:07}.npz")
    with pytest.raises(NocrossError, match=f"{stray.name} repeats games of {FIRST}"):
        load_dataset(copy, allow_missing=True)
