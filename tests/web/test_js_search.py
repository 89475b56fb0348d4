"""The client's search, its levels and its review."""

from nocross import Game, Rules, make_agent

from support import actions, named, random_positions, vectors
from visitor import case


def after(game, move):
    return Game.from_moves([*game.moves, move], game.rules)


def can_kill(game):
    return any(after(game, move).is_over for move in game.legal_moves())


def perfect_winner(game):
    game, agent = game.copy(), make_agent("perfect", 0)
    while not game.is_over:
        game.push(agent.select_move(game))
    return game.winner


def test_short_forced_wins_are_proven(js):
    puzzles = [puzzle for puzzle in vectors("puzzles") if puzzle["win_in"] <= 3]
    games = [Game.from_moves(actions(puzzle["path"])) for puzzle in puzzles]
    verdicts = js("search", (case(game, simulations=3000) for game in games))
    assert len(games) > 10
    for puzzle, game, verdict in zip(puzzles, games, verdicts, strict=True):
        assert (verdict["winner"], verdict["chance"]) == (game.to_move, 1)
        assert puzzle["win_in"] > 1 or verdict["move"] in actions(puzzle["fastest_moves"])


def test_proofs_agree_with_the_solver_from_the_empty_board_on(js):
    games = [game for game in random_positions(Rules(n=3), games=8) if not game.is_over]
    verdicts = js("search", (case(game, simulations=10**5) for game in games))
    for game, verdict in zip(games, verdicts, strict=True):
        assert verdict["winner"] == perfect_winner(game), game
        assert verdict["winner"] == perfect_winner(after(game, verdict["move"])), game


def test_values_keep_their_sign_while_player_0_acts_twice(js):
    rules = Rules(n=6)
    starts = [Game(rules), Game.from_moves([14], rules)]
    for verdict in js("guidedSearch", (case(game, favourite=2) for game in starts)):
        assert verdict["move"] == 2
        assert verdict["chance"] > 0.8
        assert max(map(len, verdict["batches"])) == 8
        leaves = [leaf for batch in verdict["batches"] for leaf in batch]
        assert len(set(leaves)) == len(leaves)
        assert verdict["simulations"] == 300


def test_every_level_takes_a_kill_and_all_but_the_gentlest_avoid_giving_one(js):
    games = [game for game in random_positions(Rules(n=7), games=6) if not game.is_over]
    for level in ("gentle", "casual", "keen", "instinct"):
        for game, move in zip(
            games, js("move", (case(g, level=level) for g in games)), strict=True
        ):
            if can_kill(game):
                assert after(game, move).is_over
            elif can_kill(after(game, move)) and level != "gentle":
                assert all(can_kill(after(game, other)) for other in game.legal_moves())


def test_only_a_result_is_read_as_a_chance(js):
    won = Game.from_moves(named("a1 b1 b2", 2), Rules(n=2))  # a2, the only move, ends it
    values = [-7, -0.5, 0, 7]
    for is_result, expected in ((True, [0, 0.25, 0.5, 1]), (False, [1, 1, 1, 1])):
        assert (
            js("chance", (case(won, value=v, valueIsResult=is_result) for v in values)) == expected
        )


def test_a_review_marks_the_moves_that_threw_the_game(js):
    games = [game for game in random_positions(Rules(n=3), games=10) if game.is_over]
    marked = 0
    for game, findings in zip(games, js("review", map(case, games)), strict=True):
        for index in range(1, len(findings)):
            before = Game.from_moves(game.moves[:index], game.rules)
            if None not in (findings[index - 1]["winner"], findings[index]["winner"]):
                threw = perfect_winner(before) != perfect_winner(after(before, game.moves[index]))
                better = findings[index]["better"]
                assert (better is not None) == threw
                assert not threw or perfect_winner(after(before, better)) == before.to_move
                marked += threw
    assert marked > 3
