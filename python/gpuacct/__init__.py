"""What a job did with its GPUs. Every figure comes from the command `gpuacct`."""

from __future__ import annotations

import warnings

from . import _command, _phases
from ._command import Error, Flag
from ._phases import mark, phase
from ._reports import Job, Jobs, Sweep

__all__ = ["Error", "Job", "Jobs", "Sweep", "figures", "job", "jobs", "mark", "phase", "sweep"]


def job(
    id: str | int | None = None, *, attempt: int | None = None, cluster: str | None = None
) -> Job:
    """One job's report. With no id, that of the job in which this runs, up to this moment."""
    _phases.flush()
    found = _command.report(["job", *_command.words(id, attempt=attempt, cluster=cluster)])
    if isinstance(found, list):
        raise Error(f"{id} has {len(found)} parts; name one of them, or call gpuacct.sweep()")
    return Job(found)


def figures(prefix: str = "gpu/") -> dict[str, float]:
    """This job's, for a tracker. Where they cannot be had, there are none, and the job goes on."""
    try:
        return job().flat(prefix)
    except Error as fault:
        warnings.warn(str(fault), stacklevel=2)
        return {}


def jobs(**flags: Flag) -> Jobs:
    """The jobs that `gpuacct jobs` lists with these flags, such as since="7d" or mine=True."""
    return Jobs(Job(one) for one in _command.report(["jobs", *_command.words(None, **flags)]))


def sweep(id: str | int | None = None, **flags: Flag) -> Sweep:
    """An array as a whole or, with name="lr-*" and the flags of `gpuacct sweep`, any jobs."""
    chosen = _command.words(id, **flags)
    return Sweep(_command.report(["sweep", *chosen]), chosen)
