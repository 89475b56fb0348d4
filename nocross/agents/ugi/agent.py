"""`ugi:COMMAND`: a program that speaks the Universal Game Interface, as an agent."""

import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any, Self

from nocross.agents.protocol import require_unfinished
from nocross.agents.ugi.process import (
    EngineFailure,
    EngineProcess,
    command_words,
    quoted,
    words_of,
)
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
_LATE_SECONDS = 10  # beyond the time that it was given
_NODES_SECONDS = 60  # for a search by nodes, and _SECONDS_PER_NODE on top
_SECONDS_PER_NODE = 0.001
_QUIT_SECONDS = 1


class Forfeit(NocrossError):
    """An engine failed to give a legal move. In a match, that costs it the game."""

    def __init__(self, command: str, reason: str) -> None:
        super().__init__(command, reason)
        self.command = command
        self.reason = reason

    def __str__(self) -> str:
        return f"the engine {self.command!r} {self.reason}"


class UgiAgent:
    """A program that speaks UGI, as an agent.

    The program starts at the first move, and again after a forfeit or `close()`. It ends with a
    match, at `close()` or the end of a `with` block, or when the agent is dropped.

    Args:
        command: The program and its arguments, which no shell runs. The program is looked for on
            the PATH, and then beside the running Python.
        seconds: Its time for each move, which is 0.1 unless it has `nodes`.
        nodes: Its nodes for each move, in place of a time.
        options: Its own options, such as `{"Hash": 64}`.
        timeout: The seconds after which any answer counts as missing, in place of the usual ones.
        seed: The value of its `Seed` option, if it offers one.

    Attributes:
        seconds: The time that its moves have taken so far, by the wall clock.
        moves: How many moves it has answered with.

    Raises:
        TypeError: `command` is not a string.
        NocrossError: There is no such program, it has both `seconds` and `nodes`, a number is not
            above 0, or an option is not one line of text.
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
        _require_seconds("seconds", seconds)
        _require_seconds("timeout", timeout)
        self.command = command
        self._words = command_words(command)
        if nodes is None:
            self._limit = Limit(seconds=seconds or MOVE_SECONDS)
        else:
            self._limit = Limit(simulations=nodes)  # which is what UGI's nodes are to a tree search
        self._options = dict(options or {})
        for option in self._options.items():
            if not _setoption(*option).isprintable():
                raise NocrossError(f"an engine's option must be one line of text, not {option!r}")
        self._timeout = timeout
        self._seed = seed

        self.seconds = 0.0
        self.moves = 0
        self._lock = threading.RLock()
        self._process: EngineProcess | None = None
        self._rules = Rules()  # those that the process was started under
        self._line: list[int] | None = None  # the game as the engine last left it

    def start(self, rules: Rules) -> None:
        """Have the program running, unless it already is.

        Args:
            rules: The rules to tell it. If it is running under others, it starts again.

        Raises:
            NocrossError: It does not start, or does not answer. In a match that is no forfeit.
        """
        with self._lock:
            if self._process and self._process.is_ours and self._rules == rules:
                return
            self.close()
            try:
                self._greet(rules)
            except EngineFailure as failure:
                self._end(patience=0)
                message = f"cannot start the engine {self.command!r}: it {failure}"
                raise NocrossError(message) from None
            except BaseException:
                self._end(patience=0)
                raise

    def select_move(self, game: Game, limit: Limit | None = None) -> int:
        """Ask the program for its move.

        Args:
            game: An unfinished game.
            limit: A limit for this move, which can only shorten the program's own.

        Returns:
            A legal action.

        Raises:
            NocrossError: The game is over, or the program cannot start. Or it crashes, hangs or
                gives no legal move, which in a match only forfeits that game.
        """
        require_unfinished(game)
        with self._lock:
            self.start(game.rules)
            try:
                self._show(game)
                return self._search(game, self._limit.within(limit))
            except EngineFailure as failure:
                self._end(patience=0)
                raise Forfeit(self.command, str(failure)) from None
            except BaseException:  # its answer would otherwise be taken for the next one
                self._end(patience=0)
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
        # A copy starts a program of its own.
        remake = partial(
            type(self),
            nodes=self._limit.simulations,
            seconds=self._limit.seconds,
            options=self._options,
            timeout=self._timeout,
            seed=self._seed,
        )
        return remake, (self.command,)

    def __repr__(self) -> str:
        return f"ugi:{self.command}"

    def _end(self, patience: float) -> None:
        """End the process, if there is one, which has so many seconds to quit by itself."""
        if self._process:
            self._process.end(patience)
            self._finalizer.detach()
            self._process = None

    def _greet(self, rules: Rules) -> None:
        """Start the process, set its options, and wait until it is ready."""
        self._process = EngineProcess(self._words)
        self._finalizer = weakref.finalize(self, self._process.end, _QUIT_SECONDS)
        self._rules = rules
        self._line = None

        offered = {}  # its own spelling of each option's name, by that name in lower case
        for words in self._ask(["ugi"], "ugiok", _GREETING_SECONDS):
            match words:
                case ["option", "name", name, *_]:
                    offered[name.lower()] = name
        options = _rule_options(rules, offered)
        if self._seed is not None and "seed" in offered:
            options[offered["seed"]] = self._seed % (MAX_SEED + 1)
        options |= self._options
        settings = [_setoption(name, value) for name, value in options.items()]
        self._await_readiness(settings, _LOADING_SECONDS)

    def _show(self, game: Game) -> None:
        """Tell the engine the position, as a new game unless it goes on from the last one."""
        moves = game.moves
        goes_on = self._line is not None and moves[: len(self._line)] == self._line
        lines = [] if goes_on else ["uginewgame"]
        position = "position startpos"
        if moves:
            position += f" moves {path_text(moves, game.rules.n)}"
        lines.append(position)
        self._await_readiness(lines, _LATE_SECONDS)  # which also drops what it said out of turn

    def _search(self, game: Game, limit: Limit) -> int:
        """Have the engine search the position that it was shown, and return its move if legal."""
        command, allowed_seconds = _go_command(limit)
        began = time.perf_counter()
        remark = ""  # its last one, which may say why it has no move
        move_name = ""
        for words in self._ask([command], "bestmove", allowed_seconds):
            match words:
                case ["info", "string", *said]:
                    remark = f", saying {quoted(' '.join(said))}"
                case ["bestmove", name, *_]:
                    move_name = name
        self.seconds += time.perf_counter() - began
        self.moves += 1

        n = game.rules.n
        action = named_point(move_name, n)
        if action is None:
            raise EngineFailure(f"played {quoted(move_name)}, which is no point on {n}×{n}{remark}")
        if fault := why_illegal(game, action):
            raise EngineFailure(f"played an illegal move ({fault})")
        self._line = [*game.moves, action]
        return action

    def _await_readiness(self, lines: list[str], seconds: float) -> None:
        """Send the lines, and wait until the engine has taken them in."""
        for _ in self._ask([*lines, "isready"], "readyok", seconds):
            pass

    def _ask(self, lines: list[str], answer: str, seconds: float) -> Iterator[list[str]]:
        """Send the lines, and yield the words of each that comes back, up to the `answer` too."""
        assert self._process
        self._process.send(*lines)
        seconds = self._timeout or seconds
        deadline = time.monotonic() + seconds
        while (line := self._process.line(deadline)) is not None:
            words = words_of(line)
            yield words
            if words and words[0] == answer:
                return
        raise EngineFailure(f"hung: no {answer} within {seconds:g} s")


def _require_seconds(name: str, value: float | None) -> None:
    if value is not None and not (is_finite_number(value) and value > 0):
        raise NocrossError(f"{name} must be a finite number above 0, not {value!r}")


def _rule_options(rules: Rules, offered: dict[str, str]) -> dict[str, object]:
    """Return the rules that the engine has options for, and any others that are not the usual."""
    usual = asdict(Rules())
    options: dict[str, object] = {}
    for name, value in asdict(rules).items():
        if name.lower() in offered:
            options[offered[name.lower()]] = value
        elif value != usual[name]:
            options[name] = value
    return options


def _go_command(limit: Limit) -> tuple[str, float]:
    """Return the `go` for a limit, and the seconds after which the engine counts as hung."""
    command = "go"
    allowed_seconds = 0.0
    if limit.simulations:
        command += f" nodes {limit.simulations}"
        allowed_seconds = _NODES_SECONDS + _SECONDS_PER_NODE * limit.simulations
    if limit.seconds:
        milliseconds = max(round(1000 * limit.seconds), 1)
        command += f" movetime {milliseconds}"
        allowed_seconds = limit.seconds + _LATE_SECONDS
    return command, allowed_seconds


def _setoption(name: str, value: object) -> str:
    if isinstance(value, bool):
        value = "true" if value else "false"
    return f"setoption name {name} value {value}"
