"""`nocross.serve_ugi`: an agent behind the Universal Game Interface."""

import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any, TextIO

from nocross.agents.players import Player, player_name, require_board, rules_for
from nocross.agents.protocol import Agent, require_unfinished
from nocross.agents.ugi.agent import MAX_SEED
from nocross.agents.ugi.process import quoted
from nocross.agents.ugi.search import Go, Thinker, parse_go
from nocross.game.game import Game, why_illegal
from nocross.game.notation import named_point, point_name
from nocross.game.rule_choice import RuleChoice
from nocross.game.rules import MAX_SIDE, Rules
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

    `rules` are the options' defaults. No option names a player, a file or a program.
    """
    thinker = Thinker(player, seed, threads)
    name = f"nocross {version('nocross')}" + ("" if player is None else f" {player_name(player)}")
    engine = _Engine(name, thinker, rules_for(rules, thinker.agent), output or sys.stdout)
    try:
        for line in sys.stdin if commands is None else commands:
            if (words := line.lstrip("\ufeff").split())[:1] == ["quit"]:
                return
            engine.obey(words)
        engine.finish_search()
    finally:
        engine.stop_search()


class _Engine:
    """Commands are read on the caller's thread, while a search runs on one of its own."""

    def __init__(self, name: str, thinker: Thinker, rules: Rules, output: TextIO) -> None:
        self._name, self._thinker, self._defaults, self._output = name, thinker, rules, output
        self._game = Game(rules)  # replaced and never changed, since a search may hold it
        self._search: tuple[threading.Thread, Go] | None = None
        self._saying = threading.Lock()
        if thinker.is_named:
            require_board(rules, thinker.agent)

    def obey(self, words: list[str]) -> None:
        try:
            match words:
                case [] | ["debug", "on" | "off"]:
                    pass
                case ["ugi"]:
                    self._introduce()
                case ["isready"]:
                    self._get_ready()
                case ["uginewgame"]:
                    self._game = Game(self._game.rules)
                case ["setoption", "name", name, "value", value]:
                    self._set_option(name.lower(), value)
                case ["position", *rest]:
                    self._game = _position(rest, self._game.rules)
                case ["query", question]:
                    self._say(f"response {_answer(question, self._game)}")
                case ["go", *rest]:
                    self._go(parse_go(rest, self._game.to_move, self._complain))
                case ["stop"]:
                    self.stop_search()
                case _:
                    self._complain(f"not understood: {quoted(' '.join(words))}")
        except NocrossError as error:
            self._complain(f"{words[0]} is ignored: {error}")

    def stop_search(self) -> None:
        if self._search:
            self._search[1].stop.set()
            self._search[0].join()

    def finish_search(self) -> None:
        """Let a search use its budget, so that a file of commands can be piped in."""
        if self._search and not self._search[1].is_infinite:
            self._search[0].join()
        self.stop_search()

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
            self._thinker.prepare(self._game.rules)
        except NocrossError as error:
            self._complain(str(error))
        self._say("readyok")

    def _set_option(self, name: str, text: str) -> None:
        names = {rule.lower(): rule for rule in asdict(self._defaults)}
        if name == "seed":
            if not re.fullmatch(r"-1|\d{1,10}", text):
                raise NocrossError(f"Seed must be from 0 to {MAX_SEED} or -1, not {quoted(text)}")
            if text != "-1":
                self._thinker.seed(int(text))
        elif name in names:
            rules = replace(self._game.rules, **{names[name]: _number(text)})
            if rules != self._game.rules:
                self._game = Game(rules)
        else:
            raise NocrossError(f"{quoted(name)} is not one of {', '.join(names.values())}, Seed")

    def _go(self, go: Go) -> None:
        self.finish_search()
        try:
            require_unfinished(self._game)
            agent = self._thinker.prepare(self._game.rules)
        except NocrossError as error:
            self._complain(str(error))
            self._say("bestmove none")
            return
        thread = threading.Thread(target=self._think, args=(agent, self._game, go), daemon=True)
        thread.start()
        self._search = thread, go

    def _think(self, agent: Agent, game: Game, go: Go) -> None:
        with suppress(BrokenPipeError):  # nobody is listening any more
            try:
                name = point_name(self._thinker.move(agent, game, go, self._say), game.rules.n)
            except Exception as error:  # a user's agent can raise anything
                kind = "" if isinstance(error, NocrossError) else f"{type(error).__name__}: "
                self._complain(f"{kind}{error}")
                name = "none"
            if go.is_infinite:
                go.stop.wait()
            self._say(f"bestmove {name}")


def _number(text: str) -> Any:
    """A whole number as an int. Other text is left for `Rules` to refuse."""
    try:
        return int(value) if (value := float(text)).is_integer() else value
    except ValueError:
        return text[:40]


def _position(words: list[str], rules: Rules) -> Game:
    """A line is its own history, so a position's `fen` is its points, as in g7,h9."""
    match words:
        case ["startpos"] | ["startpos", "moves", *_]:
            names = words[2:]
        case ["fen", *rest]:
            names = [name for name in " ".join(rest).replace(",", " ").split() if name != "moves"]
        case _:
            raise NocrossError("write it as in 'position startpos moves g7 h9'")
    game, n = Game(rules), rules.n
    for number, name in enumerate(names):
        if (action := named_point(name, n)) is None:
            raise NocrossError(f"move {number}: {quoted(name)} is no point on {n}×{n}")
        if fault := why_illegal(game, action):
            raise NocrossError(f"move {number}: {fault}")
        game.push(action)
    return game


def _answer(question: str, game: Game) -> str:
    match question:
        case "p1turn":
            return str(game.to_move == 0).lower()
        case "gameover":
            return str(game.is_over).lower()
        case "result":
            return "none" if game.winner is None else f"p{game.winner + 1}win"
    raise NocrossError(f"{quoted(question)} is not one of p1turn, gameover, result")
