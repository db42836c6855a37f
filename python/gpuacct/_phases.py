"""Marks. They are noted at once and sent by a thread, so that the program never waits."""

from __future__ import annotations

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Iterator

from . import _command

MOST_MARKS = 1_000
LONGEST_NAME = 200
RANKS = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
GATHER_S = 5
LONGEST_WAIT_S = 5

_waiting: list[str] = []
_sending = threading.Lock()
_present = ""
_count = 0


def mark(name: str) -> None:
    """Starts a phase, which lasts until the next mark. An empty name starts none."""
    global _present, _count
    _present = name
    # Marks hold for the whole job, so the first rank of a distributed program speaks for all.
    if _count >= MOST_MARKS or next(filter(None, map(os.environ.get, RANKS)), "0") != "0":
        return
    _count += 1
    text = str(name)[:LONGEST_NAME].replace("\0", "").encode(errors="replace").decode()
    _waiting.append(f"--at={time.time_ns() // 1_000_000}={text}")
    if len(_waiting) == 1:
        timer = threading.Timer(GATHER_S, flush)
        timer.daemon = True
        with contextlib.suppress(RuntimeError):
            timer.start()


@contextlib.contextmanager
def phase(name: str) -> Iterator[None]:
    """Marks the time inside a `with` block. After it, the phase around it goes on."""
    outer = _present
    mark(name)
    try:
        yield
    finally:
        mark(outer)


@atexit.register
def flush() -> None:
    global _waiting
    with _sending:
        marks, _waiting = _waiting, []
        if marks:
            with contextlib.suppress(_command.Error):
                _command.run(["mark", *marks], timeout_s=LONGEST_WAIT_S)


def _forget_parents_marks() -> None:
    global _waiting, _sending
    _waiting, _sending = [], threading.Lock()


os.register_at_fork(after_in_child=_forget_parents_marks)
