"""`nocross.serve_ugi`: an agent behind the Universal Game Interface."""

import gc
import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any, TextIO

# Numba would load this at the first kernel, on the player's thread. On Windows its libraries look
# at standard input as they load, and so would hang while the main thread is waiting to read it.
import scipy.linalg  # noqa: F401

from nocross.agents.players import Player, player_name, require_board, rules_for
from nocross.agents.ugi.agent import MAX_SEED
from nocross.agents.ugi.process import quoted, words_of
from nocross.agents.ugi_engine.go import Go, parse_go
from nocross.agents.ugi_engine.thinker import Lane, Thinker, actions_of
from nocross.game.game import Game, why_illegal
from nocross.game.notation import named_point
from nocross.game.reference import Reference
from nocross.game.rules import MAX_SIDE, RuleChoice, Rules
from nocross.search.limit import Meter
from nocross.support.errors import NocrossError
from nocross.support.formats import __version__

_NO_SEED = "-1"
_SHOWN_CHARACTERS = 40  # of a rule's value that is no number


def serve_ugi(
    player: Player | None = None,
    *,
    rules: RuleChoice = None,
    seed: int | None = None,
    threads: int = 1,
    commands: Iterable[str] | None = None,
    output: TextIO | None = None,
) -> None:
    """Answer UGI commands until `quit` or their end, by default on standard input and output.

    `quit` ends it at once, and the end of the commands lets a search with a limit finish. A bad
    command gets an `info string`, and changes nothing. No option names a player, a file or a
    program.

    Args:
        player: Who chooses the moves. With None it is the search of `best`, for as long as each
            `go` allows.
        rules: The defaults of the options for the rules. Those left out are the model's.
        seed: The player's seed, until the `Seed` option gives another.
        threads: How many threads a model searches on.
        commands: The lines to answer, in place of standard input.
        output: Where the answers go, in place of standard output.

    Raises:
        TypeError: `player` is no kind of player.
        NocrossError: The player's spec or the rules are bad, or its model is for another board.

    Examples:
        >>> from nocross import serve_ugi
        >>> serve_ugi("random", commands=["position startpos moves g7 h9", "query p1turn"])
        response false
    """
    thinker = Thinker(player, seed, threads)
    name = f"nocross {__version__}"
    if player is not None:
        name += f" {player_name(player)}"
    engine = _Engine(name, thinker, rules_for(rules, thinker.agent), output or sys.stdout)
    lines = sys.stdin if commands is None else commands
    gc.freeze()  # so that a collection, which stops every thread, is short
    try:
        for line in lines:
            words = words_of(line)
            if words and words[0] == "quit":
                return
            engine.obey(words)
        engine.stop(only_infinite=True)  # the rest finish, so that a file can be piped in
    finally:
        engine.stop()
        gc.unfreeze()


class _Engine:
    """Obeys commands on the caller's thread, which never waits for a search to use its time."""

    def __init__(self, name: str, thinker: Thinker, rules: Rules, output: TextIO) -> None:
        self._name = name
        self._thinker = thinker
        self._defaults = rules
        self._output = output
        self._position = Reference(rules)
        self._lane = Lane()  # for all that the thinker does
        self._searches: list[Go] = []  # those not answered yet, the oldest first
        self._saying = threading.RLock()
        if thinker.is_named:
            require_board(rules, thinker.agent)

    def obey(self, words: list[str]) -> None:
        """Carry out one command, or say why not."""
        self._searches = [go for go in self._searches if not go.answered.is_set()]
        try:
            match words:
                case [] | ["debug", "on" | "off"]:
                    pass
                case ["ugi"]:
                    self._introduce()
                case ["isready"]:
                    self._get_ready()
                case ["uginewgame"]:
                    self._position = Reference(self._position.rules)
                case ["setoption", "name", name, "value", value]:
                    self._set_option(name.lower(), value)
                case ["position", *rest]:
                    self._position = _position(rest, self._position.rules)
                case ["query", question]:
                    self._say(f"response {_answer(question, self._position)}")
                case ["go", *rest]:
                    self._go(parse_go(rest, self._position.to_move, self._complain))
                case ["stop"]:
                    self.stop()
                case _:
                    self._complain(f"not understood: {quoted(' '.join(words))}")
        except NocrossError as error:
            self._complain(f"{words[0]} is ignored: {error}")

    def stop(self, only_infinite: bool = False) -> None:
        """End the searches, or only those with no limit, and wait until all are answered."""
        for go in self._searches:
            if go.is_infinite or not only_infinite:
                go.stop.set()
        self._lane.join()

    def _say(self, text: str) -> None:
        with self._saying:
            one_line = " ".join(text.split())
            self._output.write(f"{one_line}\n")
            self._output.flush()

    def _complain(self, text: str) -> None:
        self._say(f"info string {text}")

    def _introduce(self) -> None:
        self._say(f"id name {self._name}")
        self._say("id author the nocross authors")
        for name, value in asdict(self._defaults).items():
            if name == "n":
                self._say(f"option name n type spin default {value} min 2 max {MAX_SIDE}")
            else:  # UGI has no type for a fraction
                self._say(f"option name {name} type string default {value}")
        self._say(f"option name Seed type spin default {_NO_SEED} min {_NO_SEED} max {MAX_SEED}")
        self._say("ugiok")

    def _get_ready(self) -> None:
        """Answer `isready`: once the player has loaded, or at once during a search."""
        try:
            if not self._searches:
                self._lane.join()
                self._thinker.get_ready(self._position.rules)
        except NocrossError as error:
            self._complain(str(error))
        self._say("readyok")

    def _set_option(self, name: str, text: str) -> None:
        """Set the seed, or a rule by its name in lower case. New rules begin a new game."""
        rule_names = {rule.lower(): rule for rule in asdict(self._defaults)}
        if name == "seed":
            if not re.fullmatch(r"-1|\d{1,10}", text):
                raise NocrossError(f"Seed must be from 0 to {MAX_SEED} or -1, not {quoted(text)}")
            if text != _NO_SEED:
                self._lane.add(lambda: self._thinker.seed(int(text)))
        elif name in rule_names:
            change = {rule_names[name]: _number(text)}
            rules = replace(self._position.rules, **change)
            if rules != self._position.rules:
                self._position = Reference(rules)
        else:
            raise NocrossError(
                f"{quoted(name)} is not one of {', '.join(rule_names.values())}, Seed"
            )

    def _go(self, go: Go) -> None:
        """Queue a search of the present position. It ends an infinite search before it."""
        position = self._position
        # A search that has to wait its turn starts its clock only then.
        running_meter = None if self._searches else Meter()

        def say(text: str) -> None:
            with self._saying, suppress(BrokenPipeError):  # nobody is listening any more
                if not go.answered.is_set():
                    if text.startswith("bestmove"):
                        go.answered.set()
                    self._say(text)

        def answer() -> None:
            try:
                move_name = self._thinker.move(position, go, running_meter or Meter(), say)
                say(f"bestmove {move_name}")
            except Exception as error:  # a user's agent can raise anything
                kind = "" if isinstance(error, NocrossError) else f"{type(error).__name__}: "
                say(f"info string {kind}{error}")
                if go.is_infinite:
                    go.stop.wait()
                say("bestmove none")

        if self._searches and self._searches[-1].is_infinite:
            self._searches[-1].stop.set()
        self._searches.append(go)
        self._lane.add(answer)


def _number(text: str) -> Any:
    """Return a number, as an int if it is whole. Other text is left for `Rules` to refuse."""
    try:
        value = float(text)
    except ValueError:
        return text[:_SHOWN_CHARACTERS]
    return int(value) if value.is_integer() else value


def _position(words: list[str], rules: Rules) -> Reference:
    """Read the words after `position`. A `fen` is the points of the line, as in g7,h9."""
    names: list[str]
    match words:
        case ["startpos"]:
            names = []
        case ["startpos", "moves", *rest]:
            names = rest
        case ["fen", *rest]:
            listed = " ".join(rest).replace(",", " ").split()
            names = [name for name in listed if name != "moves"]
        case _:
            raise NocrossError("write it as in 'position startpos moves g7 h9'")
    position = Reference(rules)
    for name in names:
        position = _after(position, name)
    return position


@lru_cache(maxsize=2 * MAX_SIDE**2)  # a referee sends the whole game before each move
def _after(position: Reference, name: str) -> Reference:
    """Return the position after the move of this name, which has to be legal."""
    n = position.rules.n
    number = len(position.path)
    action = named_point(name, n)
    if action is None:
        raise NocrossError(f"move {number}: {quoted(name)} is no point on {n}×{n}")
    point = action % n, action // n
    if not position.allows(point):
        game = Game.from_moves(actions_of(position), position.rules)
        raise NocrossError(f"move {number}: {why_illegal(game, action)}")
    return position.after(point)


def _answer(question: str, position: Reference) -> str:
    """Answer a `query`. UGI calls player 0 p1, and player 1 p2."""
    match question:
        case "p1turn":
            return str(position.to_move == 0).lower()
        case "gameover":
            return str(position.is_stuck()).lower()
        case "result":
            if not position.is_stuck():
                return "none"
            return "p2win" if position.to_move == 0 else "p1win"
    raise NocrossError(f"{quoted(question)} is not one of p1turn, gameover, result")
