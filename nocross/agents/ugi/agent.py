"""`ugi:COMMAND`: a program that speaks the Universal Game Interface, as an agent."""

import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any, Self

from nocross.agents.protocol import require_unfinished
from nocross.agents.ugi.process import EngineFailure, EngineProcess, command_words, quoted
from nocross.game.game import Game, why_illegal
from nocross.game.notation import named_point, path_text
from nocross.game.rules import Rules, is_finite_number
from nocross.search.limit import Limit
from nocross.support.errors import NocrossError

MOVE_SECONDS = 0.1
MAX_SEED = 2**31 - 1  # an engine may keep it in an int

# How long each answer may take before the engine counts as hung.
_GREETING_SECONDS = 20
_LOADING_SECONDS = 180  # `nocross engine` compiles its search on its first run
_LATE_SECONDS = 10
_NODES_SECONDS, _SECONDS_PER_NODE = 60, 0.001
_QUIT_SECONDS = 1


class Forfeit(NocrossError):
    """An engine failed to give a legal move. In a match, that costs it the game."""

    def __init__(self, command: str, reason: str) -> None:
        super().__init__(command, reason)
        self.command, self.reason = command, reason

    def __str__(self) -> str:
        return f"the engine {self.command!r} {self.reason}"


class UgiAgent:
    """A program that speaks UGI, as an agent.

    The program starts at the first move, and again after a forfeit or `close()`. It ends with a
    match, at `close()` or the end of a `with` block, or when the agent is dropped.

    It is looked for on the PATH, and then beside the running Python. Outside a match, a forfeit is
    a `NocrossError`.

    It gets `seconds` or `nodes` for each move. `options` are its own, such as `{"Hash": 64}`.
    `timeout` replaces the seconds after which any answer counts as missing.
    """

    def __init__(
        self,
        command: str,
        *,
        seconds: float | None = None,
        nodes: int | None = None,
        options: Mapping[str, object] | None = None,
        timeout: float | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(command, str):
            raise TypeError(f"an engine's command must be a string, not {command!r}")
        if seconds is not None and nodes is not None:
            raise NocrossError("give an engine seconds or nodes, not both")
        for name, value in (("seconds", seconds), ("timeout", timeout)):
            if value is not None and not (is_finite_number(value) and value > 0):
                raise NocrossError(f"{name} must be a finite number above 0, not {value!r}")
        self.command, self._words = command, command_words(command)
        self._limit = Limit(seconds=seconds or MOVE_SECONDS) if nodes is None else Limit(nodes)
        self._options, self._timeout, self._seed = dict(options or {}), timeout, seed
        for option in self._options.items():
            if not _setoption(*option).isprintable():
                raise NocrossError(f"an engine's option must be one line of text, not {option!r}")
        self.seconds, self.moves = 0.0, 0  # spent so far, by the wall clock
        self._lock = threading.RLock()
        self._process: EngineProcess | None = None
        self._rules = Rules()
        self._line: list[int] | None = None  # the game as the engine last left it

    def start(self, rules: Rules) -> None:
        """Have the program running under these rules. A failure here is an error, not a forfeit."""
        with self._lock:
            if self._process and self._process.is_ours and self._rules == rules:
                return
            self.close()
            try:
                self._greet(rules)
            except BaseException as error:
                self._end(0)
                if isinstance(error, EngineFailure):
                    message = f"cannot start the engine {self.command!r}: it {error}"
                    raise NocrossError(message) from None
                raise

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        """The program's move. A `limit` can only shorten its budget."""
        require_unfinished(game)
        with self._lock:
            self.start(game.rules)
            try:
                self._show(game)
                return self._search(game, self._limit.within(limit))
            except EngineFailure as failure:
                self._end(0)
                raise Forfeit(self.command, str(failure)) from None
            except BaseException:  # its answer would otherwise be taken for the next one
                self._end(0)
                raise

    def close(self) -> None:
        """End the program. That also happens when the agent is dropped, or Python ends."""
        with self._lock:
            self._end(_QUIT_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        budget = {"nodes": self._limit.simulations, "seconds": self._limit.seconds}
        settings = {"options": self._options, "timeout": self._timeout, "seed": self._seed}
        return partial(type(self), **budget, **settings), (self.command,)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"ugi:{self.command}"

    def _end(self, patience: float) -> None:
        if self._process:
            self._process.end(patience)
            self._finalizer.detach()
            self._process = None

    def _greet(self, rules: Rules) -> None:
        self._process, self._rules, self._line = EngineProcess(self._words), rules, None
        self._finalizer = weakref.finalize(self, self._process.end, _QUIT_SECONDS)
        greeting = self._ask(["ugi"], "ugiok", _GREETING_SECONDS)
        offered = {w[2].lower(): w[2] for w in greeting if w[:2] == ["option", "name"] and w[2:]}
        usual = asdict(Rules())
        options: dict[str, object] = {
            offered.get(name.lower(), name): value
            for name, value in asdict(rules).items()
            if name.lower() in offered or value != usual[name]
        }
        if self._seed is not None and "seed" in offered:
            options[offered["seed"]] = self._seed % (MAX_SEED + 1)
        settings = [_setoption(*option) for option in (options | self._options).items()]
        self._await_readiness(settings, _LOADING_SECONDS)

    def _show(self, game: Game) -> None:
        moves, line = game.moves, self._line
        goes_on = line is not None and moves[: len(line)] == line
        listed = f" moves {path_text(moves, game.rules.n)}" if moves else ""
        lines = [*([] if goes_on else ["uginewgame"]), f"position startpos{listed}"]
        self._await_readiness(lines, _LATE_SECONDS)  # which also drops what it said out of turn

    def _search(self, game: Game, limit: Limit) -> int:
        go, allowed = "go", 0.0
        if nodes := limit.simulations:
            go, allowed = f"{go} nodes {nodes}", _NODES_SECONDS + _SECONDS_PER_NODE * nodes
        if seconds := limit.seconds:
            go, allowed = f"{go} movetime {max(round(1000 * seconds), 1)}", seconds + _LATE_SECONDS
        began, remark = time.monotonic(), ""
        for words in self._ask([go], "bestmove", allowed):
            if words[:2] == ["info", "string"]:
                remark = f", saying {quoted(' '.join(words[2:]))}"
        self.seconds, self.moves = self.seconds + time.monotonic() - began, self.moves + 1
        name, n = "".join(words[1:2]), game.rules.n
        if (action := named_point(name, n)) is None:
            raise EngineFailure(f"played {quoted(name)}, which is no point on {n}×{n}{remark}")
        if fault := why_illegal(game, action):
            raise EngineFailure(f"played an illegal move ({fault})")
        self._line = [*game.moves, action]
        return action

    def _await_readiness(self, lines: list[str], seconds: float) -> None:
        for _ in self._ask([*lines, "isready"], "readyok", seconds):
            pass

    def _ask(self, lines: list[str], answer: str, seconds: float) -> Iterator[list[str]]:
        """The words of each line that comes back, up to and with the answer."""
        assert self._process
        self._process.send(*lines)
        seconds = self._timeout or seconds
        deadline = time.monotonic() + seconds
        while (line := self._process.line(deadline)) is not None:
            yield (words := line.lstrip("\ufeff").split())
            if words[:1] == [answer]:
                return
        raise EngineFailure(f"hung: no {answer} within {seconds:g} s")


def _setoption(name: str, value: object) -> str:
    return f"setoption name {name} value {str(value).lower() if isinstance(value, bool) else value}"
