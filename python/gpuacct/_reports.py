"""Reports, which are the command's JSON with a few ways to use it."""

from __future__ import annotations

import contextlib
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _command, _html

if TYPE_CHECKING:
    import pandas

TIMES = ("start", "end", "submit")
TEXTS = ("job", "node", "uuid", "model", "user", "account", "cluster", "array_id")
NO_FIGURES = ("attempt", "array_task", "exit_code", "record_id")


class Report(dict[str, Any]):
    """Its fields can be read as attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def flat(self, prefix: str = "gpu/") -> dict[str, float]:
        """Its figures, and those of its phases, for a tracker. What is unknown is left out."""
        figures = _figures(self, prefix)
        for phase in self.get("phases") or []:
            name = phase["name"] if phase["step"] is None else "step_" + phase["step"]
            figures |= _figures(phase, prefix + "phase/" + re.sub(r"[^\w-]", "_", name) + "/")
        return figures


class Job(Report):
    """The job object."""

    def frame(self, rows: str = "gpus") -> pandas.DataFrame:
        """One of its lists: gpus, phases, hosts, findings or faults."""
        return _frame(self[rows] or [])

    def samples(self) -> pandas.DataFrame:
        """A row for each GPU and interval."""
        chosen = _command.words(self["job"], attempt=self["attempt"], cluster=self["cluster"])
        return _saved(["job", "--save", *chosen])

    def _repr_html_(self) -> str:
        chosen = _command.words(self["job"], cluster=self["cluster"])
        with contextlib.suppress(_command.Error):
            latest = _command.report(["compare", *chosen])
            if latest["runs"][0]["record_id"] == self["record_id"]:
                return _html.job(self, latest["series"])
        return _html.job(self, None)


class Jobs(list[Job]):
    """A list of jobs."""

    def frame(self) -> pandas.DataFrame:
        return _frame([dict(job) for job in self])

    def _repr_html_(self) -> str:
        return _html.table(self, _html.JOB_COLUMNS)


class Sweep(Report):
    """Many jobs as one."""

    def __init__(self, fields: dict[str, Any], chosen: list[str]) -> None:
        super().__init__(fields)
        self._chosen = chosen

    def frame(self, rows: str = "tasks") -> pandas.DataFrame:
        """One of its lists: tasks, spread, outliers or findings."""
        return _frame(self[rows])

    def samples(self) -> pandas.DataFrame:
        """A row for each task, GPU and interval."""
        return _saved(["sweep", "--save", *self._chosen])

    def _repr_html_(self) -> str:
        with contextlib.suppress(_command.Error):
            return _html.sweep(self, _command.report(["sweep", "--plot", *self._chosen])["series"])
        return _html.sweep(self, None)


def _figures(fields: dict[str, Any], prefix: str) -> dict[str, float]:
    return {
        prefix + name: float(value)
        for name, value in fields.items()
        if type(value) in (int, float) and name not in NO_FIGURES
    }


def _frame(rows: list[dict[str, Any]]) -> pandas.DataFrame:
    import pandas

    return _with_times(pandas.DataFrame(rows))


def _saved(arguments: list[str]) -> pandas.DataFrame:
    import pandas

    with tempfile.TemporaryDirectory() as folder:
        _command.run(arguments, folder)
        file = next(Path(folder).iterdir())
        # Left to itself, pandas reads the id 5_19 as 519, and a user named NA as unknown.
        texts = dict.fromkeys(TEXTS, "str")
        return _with_times(pandas.read_csv(file, dtype=texts, keep_default_na=False, na_values=""))


def _with_times(frame: pandas.DataFrame) -> pandas.DataFrame:
    import pandas

    for name in set(TIMES) & set(frame.columns):
        frame[name] = pandas.to_datetime(frame[name], utc=True)
    return frame
