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

_BYTE_ORDER_MARK = "\ufeff"  # which input piped from a file may begin with
_HELP = "Type a point such as b2 (the legal ones are +), or undo, hint, review, save [FILE], quit."


def play_in_terminal(duel: Duel) -> None:
    """Play until the person quits or the input ends, even past the game's last move."""
    print(f"You are player {duel.seat} against {duel.opponent_name} ({duel.game.rules}).\n{_HELP}")
    braille = _can_print_braille()
    shown_moves = None
    while True:
        _let_opponent_move(duel)
        if shown_moves != duel.game.moves:
            shown_moves = duel.game.moves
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
            print(str(error).removeprefix("line 1: "))  # a typed move is read as a record
        except UnicodeError:
            print(f"That is not {sys.stdin.encoding} text. {_HELP}")


def _can_print_braille() -> bool:
    """Tell whether the terminal's encoding has the characters that draw the line best."""
    encoded = chr(BRAILLE).encode(sys.stdout.encoding or "utf-8", errors="ignore")
    return encoded != b""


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
    """Carry out a typed line, and return whether to go on."""
    words = line.strip().lstrip(_BYTE_ORDER_MARK)
    command, _, rest = words.partition(" ")
    argument = rest.strip().strip("\"'")
    match command.lower(), argument:
        case "quit" | "q" | "exit", "":
            return False
        case "undo" | "u", "":
            duel.undo()
        case "hint" | "h", "":
            duel.require_own_turn()
            print(hint(duel.game).text)
        case "review" | "r", "":
            print(review_game(duel.game))
        case "save" | "s", "":
            print(f"Saved {duel.save()}")
        case "save", name:
            # Unlike Path's, this leaves an unknown `~user` as it is.
            path = Path(os.path.expanduser(name))  # noqa: PTH111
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
