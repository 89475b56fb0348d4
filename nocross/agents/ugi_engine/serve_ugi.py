"""`nocross.serve_ugi`: an agent behind the Universal Game Interface."""

import gc
import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from importlib.metadata import version
from typing import Any, TextIO

from nocross.agents.players import Player, player_name, require_board, rules_for
from nocross.agents.ugi.agent import MAX_SEED
from nocross.agents.ugi.process import quoted
from nocross.agents.ugi_engine.go import Go, parse_go
from nocross.agents.ugi_engine.thinker import Lane, Thinker
from nocross.game.game import Game, why_illegal
from nocross.game.notation import named_point
from nocross.game.reference import Reference
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import MAX_SIDE, Rules
from nocross.search.limit import Clock, Limit
from nocross.support.errors import NocrossError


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

    With no `player` it is the search of `best`, for as long as each `go` allows. `rules` are the
    options' defaults. No option names a player, a file or a program. `quit` ends it at once, and
    the end of the commands lets a search with a limit finish.
    """
    thinker = Thinker(player, seed, threads)
    name = f"nocross {version('nocross')}" + ("" if player is None else f" {player_name(player)}")
    engine = _Engine(name, thinker, rules_for(rules, thinker.agent), output or sys.stdout)
    gc.freeze()  # so that a collection, which stops every thread, is short
    try:
        for line in sys.stdin if commands is None else commands:
            if (words := line.lstrip("\ufeff").split())[:1] == ["quit"]:
                return
            engine.obey(words)
        engine.stop(only_infinite=True)  # the rest finish, so that a file can be piped in
    finally:
        engine.stop()
        gc.unfreeze()


class _Engine:
    """Commands are read on the caller's thread, which never waits for a search to use its time."""

    def __init__(self, name: str, thinker: Thinker, rules: Rules, output: TextIO) -> None:
        self._name, self._thinker, self._defaults, self._output = name, thinker, rules, output
        self._position = Reference(rules)
        self._lane = Lane()  # for all that the thinker does
        self._searches: list[Go] = []
        self._saying = threading.RLock()
        if thinker.is_named:
            require_board(rules, thinker.agent)

    def obey(self, words: list[str]) -> None:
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
                    self._go(parse_go(rest, self._position.to_move, self._complain), self._position)
                case ["stop"]:
                    self.stop()
                case _:
                    self._complain(f"not understood: {quoted(' '.join(words))}")
        except NocrossError as error:
            self._complain(f"{words[0]} is ignored: {error}")

    def stop(self, only_infinite: bool = False) -> None:
        for go in self._searches:
            if go.is_infinite or not only_infinite:
                go.stop.set()
        self._lane.join()

    def _say(self, text: str) -> None:
        with self._saying:
            self._output.write(" ".join(text.split()) + "\n")
            self._output.flush()

    def _complain(self, text: str) -> None:
        self._say(f"info string {text}")

    def _introduce(self) -> None:
        self._say(f"id name {self._name}")
        self._say("id author the nocross authors")
        for name, value in asdict(self._defaults).items():
            kind, span = ("spin", f"min 2 max {MAX_SIDE}") if name == "n" else ("string", "")
            self._say(f"option name {name} type {kind} default {value} {span}")
        self._say(f"option name Seed type spin default -1 min -1 max {MAX_SEED}")
        self._say("ugiok")

    def _get_ready(self) -> None:
        try:
            if not self._searches:
                self._lane.join()
                self._thinker.get_ready(self._position.rules)
        except NocrossError as error:
            self._complain(str(error))
        self._say("readyok")

    def _set_option(self, name: str, text: str) -> None:
        names = {rule.lower(): rule for rule in asdict(self._defaults)}
        if name == "seed":
            if not re.fullmatch(r"-1|\d{1,10}", text):
                raise NocrossError(f"Seed must be from 0 to {MAX_SEED} or -1, not {quoted(text)}")
            if text != "-1":
                self._lane.add(lambda: self._thinker.seed(int(text)))
        elif name in names:
            rules = replace(self._position.rules, **{names[name]: _number(text)})
            if rules != self._position.rules:
                self._position = Reference(rules)
        else:
            raise NocrossError(f"{quoted(name)} is not one of {', '.join(names.values())}, Seed")

    def _go(self, go: Go, position: Reference) -> None:
        """A search waits its turn, and only then does its clock start. It ends an infinite one."""
        clock = None if self._searches else Clock(Limit())

        def say(text: str) -> None:
            with self._saying, suppress(BrokenPipeError):  # nobody is listening any more
                if not go.answered.is_set():
                    if text.startswith("bestmove"):
                        go.answered.set()
                    self._say(text)

        def answer() -> None:
            try:
                say(f"bestmove {self._thinker.move(position, go, clock or Clock(Limit()), say)}")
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
    """A whole number as an int. Other text is left for `Rules` to refuse."""
    try:
        return int(value) if (value := float(text)).is_integer() else value
    except ValueError:
        return text[:40]


def _position(words: list[str], rules: Rules) -> Reference:
    """A line is its own history, so a position's `fen` is its points, as in g7,h9."""
    match words:
        case ["startpos"] | ["startpos", "moves", *_]:
            names = words[2:]
        case ["fen", *rest]:
            names = [name for name in " ".join(rest).replace(",", " ").split() if name != "moves"]
        case _:
            raise NocrossError("write it as in 'position startpos moves g7 h9'")
    position = Reference(rules)
    for name in names:
        position = _after(position, name)
    return position


@lru_cache(maxsize=2 * MAX_SIDE**2)  # a referee sends the whole game before each move
def _after(position: Reference, name: str) -> Reference:
    n, number = position.rules.n, len(position.path)
    if (action := named_point(name, n)) is None:
        raise NocrossError(f"move {number}: {quoted(name)} is no point on {n}×{n}")
    if not position.allows(point := (action % n, action // n)):
        game = Game.from_moves((y * n + x for x, y in position.path), position.rules)
        raise NocrossError(f"move {number}: {why_illegal(game, action)}")
    return position.after(point)


def _answer(question: str, position: Reference) -> str:
    match question:
        case "p1turn":
            return str(position.to_move == 0).lower()
        case "gameover":
            return str(position.is_stuck()).lower()
        case "result":
            return f"p{2 - position.to_move}win" if position.is_stuck() else "none"
    raise NocrossError(f"{quoted(question)} is not one of p1turn, gameover, result")
