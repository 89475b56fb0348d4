"""A UGI engine for the 2×2 board that starts in a moment: toy_engine.py FAULT FOLDER.

It notes its processes and what it hears in FOLDER. A fault strikes only as the first player.
"""

import os
import subprocess
import sys
import time

fault, folder = sys.argv[1:]


def note(name, text):
    with open(f"{folder}/{name}", "a") as file:  # noqa: PTH123 (pathlib is slow to import)
        print(text, file=file)


def say(text):
    print(text, flush=True)


def start_child(new_session):
    sleeper = [sys.executable, "-ISc", "import time; time.sleep(600)"]
    note("pids", subprocess.Popen(sleeper, start_new_session=new_session).pid)


def misbehave():
    if fault == "crash":
        sys.exit("out of \x1b[31mcheese")
    if fault == "signal":
        os.kill(os.getpid(), 9)
    if fault == "orphan":
        start_child(new_session=False)
        os._exit(3)
    if fault == "hang":
        start_child(new_session=False)
        start_child(new_session=True)
        note("hanging", os.getpid())
        time.sleep(600)
    while fault == "chatter":
        say("info string thinking")
        time.sleep(0.01)
    while fault == "flood":
        os.write(1, (b"info string " + b"x" * 88 + b"\n") * 100)
    while fault in ("endless-line", "flood-errors"):
        os.write(1 if fault == "endless-line" else 2, b"x" * 10_000)
    if fault == "illegal":
        say(f"bestmove {moves[0]}")
    if fault == "off-board":
        say("info string no idea\nbestmove z9")
    if fault == "garbage":
        os.write(1, b"bestmove \xff\x00\n")


note("pids", os.getpid())
moves = []
for line in sys.stdin:
    note("heard", line.strip())
    command, *words = line.split()
    if command == "ugi" and fault != "mute":
        say("id name toy\r\n\noption name N type spin\noption name seed type spin\nugiok\r")
    elif command == "isready":
        say("readyok")
    elif command == "position":
        moves = words[2:]
    elif command == "go":
        if len(moves) == 1:
            misbehave()
        move = next(name for name in ("a1", "b1", "b2", "a2") if name not in moves)
        say(f"bestmove {move} ponder a1" + f"\nbestmove {move}" * (fault == "twice"))
    elif command == "quit" and fault == "stubborn":
        time.sleep(600)
