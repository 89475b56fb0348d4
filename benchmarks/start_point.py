"""Whether `ppo` does better as player 0 from its own start point than from a random one.

python benchmarks/start_point.py
"""

from nocross import Game, make_agent
from nocross.arena.match import finish_games, wilson_interval
from nocross.game.notation import point_name

GAMES = 1960
SEED = 2003

if __name__ == "__main__":
    policy = make_agent("ppo")
    chosen = policy.select_move(Game())
    for label, starts in ((point_name(chosen, 14), [chosen]), ("every point", range(196))):
        games = [Game.from_moves([starts[i % len(starts)]]) for i in range(GAMES)]
        finish_games((policy, make_agent("lookahead:4", SEED)), games, [0] * GAMES)
        rate = sum(game.winner == 0 for game in games) / GAMES
        low, high = wilson_interval(rate, len({tuple(game.moves) for game in games}))
        print(f"from {label}: {rate:.1%} against lookahead:4 (95%: {low:.1%} to {high:.1%})")
