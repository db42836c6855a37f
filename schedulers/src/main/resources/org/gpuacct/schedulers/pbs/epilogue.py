"""Runs the site's mom_priv/epilogue as PBS would, which it does not beside an epilogue hook."""

import os

import pbs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOM = (pbs.pbs_conf.get("PBS_MOM_HOME") or pbs.pbs_conf["PBS_HOME"]) + "/mom_priv/"
SCRIPT = MOM + "epilogue"
OWN_HOOKS = ("gpuacct.HK", "gpuacct_epilogue.HK")
# Their commas and blanks could upset the script.
OWN_JSON = ("gpu_host_pct", "gpu_memory_peak")
DEFAULT_ALARM_SECONDS = 30
RESTART_FROM_CHECKPOINT = 2


def lines(path: str) -> "list[str]":
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read().split("\n")


def is_off_anyway() -> bool:
    """Whether another hook, such as the cgroups hook, has switched the script off."""
    names = [name for name in os.listdir(MOM + "hooks") if name.endswith(".HK")]
    return any(
        "enabled=false" not in hook
        and any(line.startswith("event=") and "execjob_epilogue" in line for line in hook)
        for hook in (lines(MOM + "hooks/" + name) for name in names if name not in OWN_HOOKS)
    )


def alarm_seconds() -> int:
    settings = [line.split() for line in lines(MOM + "config")]
    given = [int(words[1]) for words in settings if words[:1] == ["$prologalarm"]]
    return given[-1] if given else DEFAULT_ALARM_SECONDS


def listed(resources: "Any") -> str:
    pairs = [(name, resources[name]) for name in sorted(resources.keys()) if name not in OWN_JSON]
    return ",".join(f"{name}={value}" for name, value in pairs if value is not None)


def arguments(job: "Any") -> "list[str]":
    values = [job.id, job.euser, job.egroup, job.Job_Name, job.session_id or 0]
    values += [listed(job.Resource_List), listed(job.resources_used), job.queue]
    return [str(value) for value in [*values, job.Account_Name or "null", job.Exit_status]]


def open_as_owner(path: "str | None", owner: "Any") -> int:
    """The owner may have put a link or a pipe in the place of the job's output."""
    os.setegid(owner.pw_gid)
    os.seteuid(owner.pw_uid)
    try:
        return os.open(path or os.devnull, os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK)
    except OSError:
        return os.open(os.devnull, os.O_WRONLY)
    finally:
        os.seteuid(0)
        os.setegid(0)


def run(job: "Any") -> int:
    import contextlib  # Most hosts have no script, and need not wait for these.
    import pwd
    import signal
    import subprocess

    owner = pwd.getpwnam(str(job.euser))
    out, err = (None, None) if job.interactive else (job.stdout_file(), job.stderr_file())
    out, err = {"oe": (out, out), "eo": (err, err)}.get(str(job.Join_Path), (out, err))
    folder = str(job.jobdir or owner.pw_dir)
    script = subprocess.Popen(
        [SCRIPT, *arguments(job)],
        stdin=subprocess.DEVNULL,
        stdout=open_as_owner(out, owner),
        stderr=open_as_owner(err, owner),
        cwd=folder if os.access(folder, os.X_OK) else "/",
        env=dict(os.environ, PBS_JOBDIR=owner.pw_dir),
        start_new_session=True,
    )
    try:
        return script.wait(alarm_seconds())
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(script.pid, signal.SIGKILL)


def handle(job: "Any") -> None:
    if not job.in_ms_mom() or not os.path.exists(SCRIPT) or is_off_anyway():
        return
    file = os.stat(SCRIPT)
    if file.st_uid != 0 or file.st_mode & 0o522 != 0o500:
        raise PermissionError("it must be root's, executable, and closed to others' writing")
    status = run(job)
    if status == RESTART_FROM_CHECKPOINT and job.is_checkpointed():
        job.rerun()
    elif status != 0:
        raise ChildProcessError(f"its exit status was {status}")


try:
    handle(pbs.event().job)
except Exception as fault:  # noqa: BLE001 - A hook that fails would cost the record its figures.
    pbs.logmsg(pbs.LOG_WARNING, f"gpuacct: {SCRIPT}, job {pbs.event().job.id}: {fault}")
pbs.event().accept()
