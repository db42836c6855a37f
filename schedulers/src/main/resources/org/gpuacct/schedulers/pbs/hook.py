"""gpuacct's PBS hook. `gpuacct setup pbs` fills in the two settings below.

It tells the node's agent which job holds which GPUs, and copies the agent's figures into
resources_used. It accepts every event, whatever fails. It runs on Python 3.6, and imports nothing
that PBS has not loaded already: `typing` or `json` alone would double its time.
"""

import os
import time

import pbs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Fields = dict[str, str]

FOLDER = "@FOLDER@"
WRITE_BACK = True

EVENTS = FOLDER + "/events/"
JOBS = FOLDER + "/pbs-jobs/"
FIGURES = FOLDER + "/figures/"
ENDED = ".ended"
MAX_EVENTS = 20000
WAIT_MS = 1600
LOCK_SECONDS = 0.3
# A periodic run's list of jobs is older than the events that overlap it.
OVERLAP_SECONDS = 60
RUNNING_SUBSTATES = (41, 42, 43, 45)
SUMS = ("gpu_busy_seconds", "gpu_measured_seconds", "gpu_energy_joules")


def log(fault: object) -> None:
    message = "gpuacct: " + str(fault)
    try:
        pbs.logmsg(pbs.LOG_WARNING, message)
    except Exception:  # noqa: BLE001 - An OpenPBS that was built with Python 3.10 or later always raises.
        try:
            import syslog

            syslog.syslog(syslog.LOG_WARNING, message)
        except Exception:  # noqa: BLE001
            return


def read(path: str) -> "Fields":
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            pairs = [line.partition("=") for line in file.read().split("\n")]
    except FileNotFoundError:
        return {}
    return {name: value for name, _, value in pairs if value}


def write(path: str, fields: "Fields") -> None:
    lines = [
        name + "=" + "".join(c if c.isprintable() else " " for c in value)
        for name, value in fields.items()
    ]
    draft = f"{FOLDER}/.pbs-{os.getpid()}"
    with open(draft, "w", encoding="utf-8") as file:
        file.write("\n".join(["version=1", *lines, "end\n"]))
    os.replace(draft, path)


def same_host(one: str, other: str) -> bool:
    return (one + ".").startswith(other + ".") or other.startswith(one + ".")


def gpus_by_host(job: "Any") -> "list[tuple[bool, int]]":
    """For each host, from the primary on: whether it is this one, and the job's GPUs there."""
    # A host may have several vnodes, under any names. Each pair of brackets lies on one host.
    host_of = {}
    for group, place in zip(str(job.exec_vnode).split(")+("), str(job.exec_host2).split("+")):
        for chunk in group.strip("()").split("+"):
            host_of[chunk.split(":")[0]] = place.split("/")[0]
    names = (pbs.get_local_nodename(), os.uname().nodename)
    counts: dict[str, int] = {}
    local = set()
    for chunk in job.exec_vnode.chunks:
        vnode = str(chunk.vnode_name)
        host = host_of.get(vnode, vnode)
        counts[host] = counts.get(host, 0) + int(chunk.chunk_resources["ngpus"] or 0)
        if vnode.split("[")[0] == names[0]:
            local.add(host)
    if not local:
        local = {h for h in counts if any(same_host(h.split(":")[0], name) for name in names)}
    return [(host in local, count) for host, count in counts.items()]


def gpus_here(job: "Any") -> int:
    return sum(count for is_local, count in gpus_by_host(job) if is_local)


def run_name(job: "Any") -> str:
    return f"{job.id}.{int(job.run_count or 1)}"


def tell(kind: str, name: str, fields: "Fields", at_seconds: float) -> None:
    if len(os.listdir(EVENTS)) >= MAX_EVENTS:
        raise OSError(EVENTS + " is full")
    path = f"{EVENTS}{name}.{kind}.{os.getpid()}"
    write(path, dict(fields, kind=kind, at_ms=str(int(at_seconds * 1000))))


def describe(job: "Any", at_seconds: float) -> "Fields":
    home = pbs.pbs_conf.get("PBS_MOM_HOME") or pbs.pbs_conf["PBS_HOME"]
    hosts = gpus_by_host(job)
    # Root's file, from the cgroups hook. The job's own environment is its owner's to forge.
    given = read(f"{home}/aux/{job.id}.env")
    project = str(job.project or "")
    return {
        "job": str(job.id),
        "run_count": str(int(job.run_count or 1)),
        "node": pbs.get_local_nodename(),
        "user": str(job.euser),
        "account": str(job.Account_Name or "")
        or ("" if project == "_pbs_project_default" else project),
        "queue": str(job.queue or ""),
        "start_ms": str(int(at_seconds * 1000)),
        "gpus": str(sum(count for _, count in hosts)),
        "gpus_here": str(gpus_here(job)),
        "nodes": str(len(hosts)),
        "assigned": given.get("CUDA_VISIBLE_DEVICES", ""),
        "assigned_amd": given.get("ROCR_VISIBLE_DEVICES", ""),
        "assigned_intel": given.get("ZE_AFFINITY_MASK", ""),
    }


def grant(job: "Any", at_seconds: float) -> None:
    if gpus_here(job) and os.path.isdir(EVENTS):
        fields = describe(job, at_seconds)
        os.makedirs(JOBS, exist_ok=True)
        write(JOBS + run_name(job), fields)
        tell("grant", run_name(job), fields, at_seconds)


def tell_again(kind: str, name: str, at_seconds: float) -> bool:
    """Tells of a job by what was noted at its start. Returns whether it runs here."""
    fields = read(JOBS + name)
    if fields:
        del fields["version"]
        tell(kind, name, fields, at_seconds)
    return bool(fields)


def release(name: str, at_seconds: float) -> bool:
    """The mark that it leaves keeps a late periodic run from finding the job again."""
    was_running = tell_again("release", name, at_seconds)
    if was_running:
        os.replace(JOBS + name, JOBS + name + ENDED)
        os.utime(JOBS + name + ENDED)
    return was_running


def is_unknown(job: "Any") -> bool:
    path = JOBS + run_name(job)
    return not os.path.exists(path) and not os.path.exists(path + ENDED)


def catch_up(job: "Any") -> None:
    """Notes that a job still runs, or finds one that began before the hook was there."""
    path = JOBS + run_name(job)
    if os.path.exists(path):
        os.utime(path)
    elif is_unknown(job) and time.time() - int(job.stime or 0) > OVERLAP_SECONDS:
        grant(job, int(job.stime or time.time()))


def forget(listed: "list[str]") -> None:
    """A job that went with no event, as in a reboot, ended when it was last seen."""
    for name in os.listdir(JOBS) if os.path.isdir(JOBS) else []:
        seen_seconds = os.path.getmtime(JOBS + name)
        if name not in listed and time.time() - seen_seconds > OVERLAP_SECONDS:
            if name.endswith(ENDED):
                os.remove(JOBS + name)
            else:
                release(name, seen_seconds)


def agent_runs() -> bool:
    try:
        with open(FOLDER + "/lock", "a") as lock:
            os.lockf(lock.fileno(), os.F_TEST, 0)
    except (PermissionError, BlockingIOError):
        return True
    return False


def wait_seconds() -> float:
    return int(read(FOLDER + "/hook-wait").get("ms", WAIT_MS)) / 1000


def await_final_figures(job: "Any") -> "Fields":
    deadline = time.monotonic() + wait_seconds()
    while True:
        figures = read(FIGURES + run_name(job))
        if "final" in figures:
            return figures
        if time.monotonic() > deadline or not os.path.isdir(FIGURES) or not agent_runs():
            log(f"the agent gave no final figures for {job.id}")
            return {}
        time.sleep(0.01)


def put(job: "Any", name: str, value: object, *, only_over_old: bool = False) -> None:
    try:
        old = job.resources_used[name]
    except AttributeError:
        # Setting a resource that the server lacks would cost the record all its other values.
        log(f"the resource {name} is missing; run `gpuacct setup pbs | qmgr`")
        return
    if old is not None or not only_over_old:
        job.resources_used[name] = value


def report(job: "Any", figures: "Fields", *, at_end: bool) -> None:
    """Sets this host's part of each resource. PBS adds the parts up."""
    hosts = gpus_by_host(job)
    total, here = sum(count for _, count in hosts), gpus_here(job)
    is_primary = hosts[0][0]
    figures = figures if here else {}
    # A periodic run's values may be applied after the epilogue's, so it never writes a blank.
    if not total or (here and not figures and not at_end):
        return
    for name in SUMS:
        value = float(figures.get(name, 0))
        # The sisters' parts are dropped unless the primary sets its own, known or not.
        must = name in figures or name == "gpu_measured_seconds" or (is_primary and here < total)
        put(job, name, int(value) if name == "gpu_energy_joules" else value, only_over_old=not must)
    peak, pct = figures.get("gpu_memory_peak_mib"), figures.get("gpu_pct")
    node = pbs.get_local_nodename()
    put(job, "gpu_memory_peak", f'{{"{node}": "{peak}mb"}}' if peak else "{}")
    put(job, "gpu_host_pct", f'{{"{node}": {pct or "null"}}}' if here else "{}")

    # PBS drops what the primary does not set. A rerun inherits a value, which cannot be unset.
    if pct:
        put(job, "gpu_pct", round(float(pct) * here / total, 2))
    else:
        put(job, "gpu_pct", -1.0 if is_primary else 0.0, only_over_old=True)


class Guard:
    """Logs a step's fault, and lets the next step run."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, fault: object, trace: object) -> bool:
        if fault is not None:
            log(repr(fault))
        return isinstance(fault, Exception)


def take_periodic_lock(wait_seconds: float) -> None:
    """A periodic run's values count when it ends. It holds this until then."""
    lock = os.open(FOLDER + "/pbs-periodic", os.O_WRONLY | os.O_CREAT, 0o600)
    deadline = time.monotonic() + wait_seconds
    while True:
        try:
            os.lockf(lock, os.F_TLOCK, 0)
        except (PermissionError, BlockingIOError):
            if time.monotonic() > deadline:
                return
            time.sleep(0.01)
        else:
            return


def look_at_all(jobs: "list[Any]") -> None:
    if not os.path.isdir(FOLDER):
        return
    take_periodic_lock(wait_seconds())
    for job in jobs:
        if job.substate in RUNNING_SUBSTATES:
            with Guard():
                catch_up(job)
            with Guard():
                if WRITE_BACK and not os.path.exists(JOBS + run_name(job) + ENDED):
                    report(job, read(FIGURES + run_name(job)), at_end=False)
    forget([run_name(job) for job in jobs])


def end(job: "Any") -> None:
    # Later figures that are not final may reach past the job's end.
    figures = read(FIGURES + run_name(job))
    with Guard():
        if is_unknown(job) and job.stime:
            grant(job, int(job.stime))
        if release(run_name(job), time.time()):
            figures = await_final_figures(job) or figures
            take_periodic_lock(LOCK_SECONDS)
    report(job, figures, at_end=True)


def handle(event: "Any") -> None:
    if event.type == pbs.EXECJOB_BEGIN:
        grant(event.job, time.time())
    elif event.type == pbs.EXECHOST_PERIODIC:
        look_at_all(list(event.job_list.values()))
    elif event.type == pbs.EXECJOB_POSTSUSPEND:
        tell_again("suspend", run_name(event.job), time.time())
    elif event.type == pbs.EXECJOB_PRERESUME:
        tell_again("resume", run_name(event.job), time.time())
    elif event.type == pbs.EXECJOB_EPILOGUE and WRITE_BACK:
        end(event.job)
    else:
        release(run_name(event.job), time.time())


with Guard():
    handle(pbs.event())
pbs.event().accept()
