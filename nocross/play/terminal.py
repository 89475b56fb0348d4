"""Playing by typing."""

import os
import sys
from pathlib import Path

from nocross.game.notation import point_name
from nocross.game.records.typed_text import typed_record
from nocross.game.rules import Rules
from nocross.play.duel import Duel
from nocross.play.hints import hint
from nocross.render.text import BRAILLE, drawn_board_text
from nocross.study.game_review import review_game
from nocross.support.errors import NocrossError

_HELP = "Type a point such as b2 (the legal ones are +), or undo, hint, review, save [FILE], quit."


def play_in_terminal(duel: Duel) -> None:
    """Until the person quits or the input ends. After the last move they may still undo or save."""
    print(f"You are player {duel.seat} against {duel.opponent_name} ({duel.game.rules}).\n{_HELP}")
    braille = bool(chr(BRAILLE).encode(sys.stdout.encoding or "utf-8", "ignore"))
    shown = None
    while True:
        _let_opponent_move(duel)
        if shown != duel.game.moves:
            shown = duel.game.moves
            print("\n" + drawn_board_text(duel.game, duel.players, braille), end="")
            if duel.game.is_over:
                print(duel.outcome(), "You can review, undo, save or quit.")
        try:
            if not _obey(duel, input("> ")):
                return
        except EOFError:
            print()
            return
        except NocrossError as error:
            print(str(error).removeprefix("line 1: "))
        except UnicodeError:
            print(f"That is not {sys.stdin.encoding} text. {_HELP}")


def _let_opponent_move(duel: Duel) -> None:
    while duel.awaits_opponent:
        print(f"{duel.opponent_name} is thinking...", flush=True)
        try:
            action = duel.reply_to(duel.game)
        except NocrossError as error:
            print(f"{error}. You can undo, save or quit.")
            return
        duel.push(action)
        print(f"{duel.opponent_name} plays {point_name(action, duel.game.rules.n)}")


def _obey(duel: Duel, line: str) -> bool:
    """Carry out a typed line. False means stop."""
    command, _, argument = line.strip().lstrip("\ufeff").partition(" ")
    match command.lower(), argument.strip().strip("\"'"):
        case "quit" | "q" | "exit", "":
            return False
        case "undo" | "u", "":
            duel.undo()
        case "hint" | "h", "":
            duel.require_own_turn()
            print(hint(duel.game).text)
        case "review" | "r", "":
            print(review_game(duel.game))
        case ("save", name) | ("s", "" as name):
            # Unlike Path's, this leaves an unknown `~user` as it is.
            path = Path(os.path.expanduser(name)) if name else None  # noqa: PTH111
            print(f"Saved {duel.save(path)}")
        case "help" | "?" | "", "":
            print(_HELP)
        case _:
            duel.play(_typed_action(line, duel.game.rules))
    return True


def _typed_action(line: str, rules: Rules) -> int:
    typed = typed_record(line, rules)
    if len(typed.path) != 1 or typed.rules != rules:
        raise NocrossError(f"one move at a time, please. {_HELP}")
    if reason := typed.off_board(0):
        raise NocrossError(reason)
    x, y = typed.path[0]
    return y * rules.n + x
