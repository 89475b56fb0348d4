"""What speed.py times. Each entry sets up, and returns a function that does a piece of work."""

import random
import time
from functools import partial

import gymnasium
import numpy as np

from nocross import Game, Rules
from nocross.encoding.observation import Encoding
from nocross.game.bitboard import popcount
from nocross.game.game import compiled
from nocross.game.sampling import new_random_state, random_below, random_playout
from nocross.search import uct
from nocross.search.limit import Limit
from nocross.support.jit import kernel

STEPS = 1000


def cart_pole():
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=0)

    def work():
        for _ in range(STEPS):
            _, _, terminated, truncated, _ = env.step(int(random.random() * 2))
            if terminated or truncated:
                env.reset()
        return STEPS

    return work


def one_env():
    env = gymnasium.make("NoCrossLines-v0", reward="shaped")

    def work():
        _, info = env.reset()
        steps = 0
        terminated = False
        while not terminated:
            legal = info["action_mask"].nonzero()[0]
            _, _, terminated, _, info = env.step(legal[int(random.random() * len(legal))])
            steps += 1
        return steps

    return work


@kernel
def choose_actions(mask_words, rng, out):
    """Choose uniformly from each int8 mask. A word holds four of its entries, each 0 or 1."""
    for row in range(len(out)):
        words = mask_words[row]
        total = 0
        for index in range(len(words)):
            total += popcount(words[index])

        # Find the word with the legal action of a random rank.
        rank = random_below(rng, total)
        index = 0
        while total and rank >= popcount(words[index]):
            rank -= popcount(words[index])
            index += 1

        # Clear its lowest `rank` bits, with no branch. The lowest one left is the action's.
        candidates = np.int64(words[index])
        for skipped in range(3):
            candidates &= candidates - int(skipped < rank)
        lowest_bit = candidates & -candidates
        byte = (popcount(lowest_bit - 1) >> 3) % 4
        out[row] = 4 * index + byte


def batch(size=1024, threads=1, step_alone=False, **options):
    envs = gymnasium.make_vec("NoCrossLines-v0", size, threads=threads, **options)
    rng = new_random_state(0)
    actions = np.zeros(size, np.int64)
    _, info = envs.reset(seed=0)
    restarting = 0

    def work():
        nonlocal info, restarting
        choose_actions(info["action_mask"].view(np.uint32), rng, actions)
        start = time.perf_counter()
        _, _, terminated, _, info = envs.step(actions)
        seconds = time.perf_counter() - start
        moves = size - restarting  # an autoreset takes a step but is no move
        restarting = np.count_nonzero(terminated)
        return (moves, seconds) if step_alone else moves

    for _ in range(60):  # until the games are at all stages
        work()
    return work


def only_writing(encoding):
    shape = (1024, *Encoding(encoding).shape(Rules()))

    def work():
        np.empty(shape, np.float32).view(np.uint8).fill(0)
        np.empty((1024, 196), np.int8).fill(0)
        return 1024

    return work


@kernel
def play_games(geo, positions, rng, games):
    moves = 0
    for _ in range(games):
        positions[0].length = 0
        random_playout(geo, positions[0], rng)
        moves += positions[0].length
    return moves


def playouts():
    return partial(play_games, *compiled(Game()), new_random_state(0), STEPS)


def our_search():
    rng = new_random_state(0)

    def work():
        game = Game(Rules())
        for _ in range(2):
            game.push(random.choice(game.legal_moves()))
        tree = uct.search(game, rng, Limit(simulations=10_000))
        return int(tree["visits"][uct.ROOT])

    return work


def open_spiel_hex():
    import pyspiel

    game = pyspiel.load_game("hex", {"board_size": 14})

    def work():
        state = game.new_initial_state()
        steps = 0
        while not state.is_terminal():
            state.observation_tensor()
            legal = state.legal_actions()
            state.apply_action(legal[int(random.random() * len(legal))])
            steps += 1
        return steps

    return work


def open_spiel_search():
    import pyspiel

    game = pyspiel.load_game("connect_four")
    evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(game, evaluator, 1.4, 10_000, 1000, True, 0, False)
    return lambda: bot.mcts_search(game.new_initial_state()).explore_count


def pgx_connect_four():
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("connect_four")
    step = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def advance(state, key):
        key, choice, restart = jax.random.split(key, 3)
        actions = jax.random.categorical(choice, jax.numpy.log(state.legal_action_mask))
        return step(state, actions, jax.random.split(restart, 1024)), key

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, 1024))

    def work():
        nonlocal state, key
        state, key = advance(state, key)
        state.observation.block_until_ready()
        return 1024

    return work


sparse = partial(batch, reward="sparse")
planes = partial(sparse, encoding="planes")
TWO_CORES = {
    "step alone, two cores": partial(sparse, threads=2, step_alone=True),
    "10,240 step alone, two cores": partial(sparse, 10_240, threads=2, step_alone=True),
    "planes step alone, two cores": partial(planes, threads=2, step_alone=True),
}
CONTENDERS = {
    "CartPole": cart_pole,
    "OpenSpiel Hex 14x14": open_spiel_hex,
    "OpenSpiel MCTS, Connect Four": open_spiel_search,
    "pgx Connect Four": pgx_connect_four,
    "one env, shaped": one_env,
    "1,024 envs, sparse": sparse,
    "1,024 envs, shaped": partial(batch, reward="shaped"),
    "1,024 envs, planes": planes,
    "1,024 envs, compact": partial(sparse, encoding="compact"),
    "10,240 envs, sparse": partial(sparse, 10_240),
    "only writing 1,024 flat observations": partial(only_writing, "flat"),
    "only writing 1,024 planes observations": partial(only_writing, "planes"),
    "random playouts": playouts,
    "uct:10000": our_search,
    "step alone, one core": partial(sparse, step_alone=True),
    "10,240 step alone, one core": partial(sparse, 10_240, step_alone=True),
    "planes step alone, one core": partial(planes, step_alone=True),
    **TWO_CORES,
}
