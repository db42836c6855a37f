"""Runs the command, which knows where the server is and who is asking."""

from __future__ import annotations

import json
import os
import subprocess
from typing import Any

Flag = object
"""A flag's value: True sets it, None and False leave it out, and a list gets commas."""


class Error(Exception):
    """What the command said when it failed."""


def words(id: str | int | None, **flags: Flag) -> list[str]:
    """An id comes last, behind `--`, so that it cannot be taken for a flag."""
    found = []
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            found.append(flag)
        elif isinstance(value, (list, tuple)):
            found.append(f"{flag}={','.join(map(str, value))}")
        elif value is not None and value is not False:
            found.append(f"{flag}={value}")
    return found if id is None else [*found, "--", str(id)]


def run(arguments: list[str], folder: str | None = None, timeout_s: float | None = None) -> str:
    program = os.environ.get("GPUACCT_PROGRAM", "gpuacct")
    try:
        result = subprocess.run(
            [program, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout_s,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as fault:
        raise Error(
            f"{program} cannot be run ({fault}); put it on the PATH, or set GPUACCT_PROGRAM to it"
        ) from fault
    if result.returncode != 0:
        raise Error(result.stderr.strip())
    return result.stdout


def report(arguments: list[str]) -> Any:
    return json.loads(run([arguments[0], "--format=json", *arguments[1:]]))
