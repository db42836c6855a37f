"""A double of the module that a MoM's hooks import, with the oddities of OpenPBS 23.06.

Run as a program, it is pbs_python: it reads an event, runs the hook, and prints what that set.
"""

import json
import os
import sys
from types import SimpleNamespace
from typing import Any, NoReturn

EXECJOB_BEGIN, EXECJOB_EPILOGUE, EXECJOB_END = 64, 256, 512
EXECHOST_PERIODIC, EXECJOB_ABORT = 4096, 262144
EXECJOB_POSTSUSPEND, EXECJOB_PRERESUME = 524288, 1048576
LOG_WARNING, LOG_DEBUG = 2, 4

pbs_conf: dict[str, str] = {}
given: dict[str, Any] = {}
changes: dict[str, dict[str, Any]] = {}


class EventIncompatibleError(AttributeError):
    pass


class BadResourceValueTypeError(Exception):
    pass


class Wrapped:
    """Text that is no str, as a job's name and queue are not."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


class ResourcesUsed:
    def __init__(self, job: dict[str, Any]) -> None:
        self.values = job["used"].get(get_local_nodename(), {})
        self.changes = changes.setdefault(job["id"], {})

    def keys(self) -> list[str]:
        return list(given["resources"])

    def __getitem__(self, name: str) -> Any:
        if name not in given["resources"]:
            raise AttributeError(f"'pbs_resource' object has no attribute '{name}'")
        return self.changes.get(name, self.values.get(name))

    def __setitem__(self, name: str, value: Any) -> None:
        kind = {"float": float, "long": int}.get(given["resources"].get(name), str)
        if kind is not str and isinstance(value, str):
            raise BadResourceValueTypeError(name)
        self.changes[name] = kind(0 if value is None else value)


class ExecVnode(Wrapped):
    def __init__(self, job: dict[str, Any]) -> None:
        super().__init__(job["exec_vnode"])
        self.chunks = [
            SimpleNamespace(vnode_name=host, chunk_resources={"ngpus": gpus or None})
            for host, gpus in job["chunks"]
        ]


def as_job(job: dict[str, Any]) -> SimpleNamespace:
    is_primary = job["chunks"][0][0] == get_local_nodename()
    number = job["id"].split(".")[0]
    return SimpleNamespace(
        id=job["id"],
        in_ms_mom=lambda: "True" if is_primary else False,
        euser=Wrapped(job["euser"]),
        egroup=Wrapped(job["euser"]),
        session_id=job.get("session_id") if is_primary else None,
        Exit_status=job.get("status"),
        interactive=None,
        Join_Path=Wrapped("n"),
        jobdir=None,
        stdout_file=lambda: f"/run/cluster/home/{job['euser']}/{job['Job_Name']}.o{number}",
        stderr_file=lambda: None,
        is_checkpointed=lambda: False,
        Job_Name=Wrapped(job["Job_Name"]),
        queue=Wrapped(job["queue"]),
        Account_Name=Wrapped(job["Account_Name"]) if "Account_Name" in job else None,
        project=Wrapped(job.get("project", "_pbs_project_default")),
        run_count=job["run_count"],
        stime=None if is_primary and given["type"] == EXECJOB_BEGIN else job["stime"],
        substate=job["substate"] if is_primary or job["substate"] != 42 else 41,
        ctime=None,
        exec_host=None,
        exec_host2=Wrapped("+".join(f"{host}:15002/0" for host, _ in job["chunks"])),
        exec_vnode=ExecVnode(job),
        Resource_List={"ngpus": None, "place": "free"},
        resources_used=ResourcesUsed(job),
    )


class Event:
    @property
    def type(self) -> int:
        return int(given["type"])

    @property
    def job(self) -> SimpleNamespace:
        if self.type == EXECHOST_PERIODIC:
            raise EventIncompatibleError('"job" not found in self._param')
        return as_job(given["jobs"][0])

    @property
    def job_list(self) -> dict[str, SimpleNamespace]:
        if self.type != EXECHOST_PERIODIC:
            raise EventIncompatibleError('"job_list" not found in self._param')
        return {job["id"]: as_job(job) for job in given["jobs"]}

    def accept(self) -> NoReturn:
        raise SystemExit(0)

    def reject(self, message: str) -> NoReturn:
        raise SystemExit(message)


def event() -> Event:
    return Event()


def get_local_nodename() -> str:
    return os.uname().nodename


def logmsg(_level: int, message: str) -> None:
    with open(pbs_conf["PBS_HOME"] + "/mom_logs/today", "a") as log:
        print(message, file=log)
    raise SystemError("as in a PBS that was built with Python 3.10 or later")


if __name__ == "__main__":
    sys.modules["pbs"] = sys.modules[__name__]
    given.update(json.load(sys.stdin))
    pbs_conf.update(PBS_HOME=f"/run/cluster/{get_local_nodename()}/pbs", PBS_MOM_HOME="")
    os.makedirs(pbs_conf["PBS_HOME"] + "/mom_logs", exist_ok=True)
    try:
        exec(given["script"], {"__name__": "builtins"})  # noqa: S102
    except SystemExit as ending:
        if ending.code:
            raise
    json.dump(changes, sys.stdout)
