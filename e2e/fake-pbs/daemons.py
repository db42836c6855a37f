"""The double's server and MoMs. A job starts at once, and its hooks run in PBS's order."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pbs
import state
from state import Job


def hosts(job: Job) -> list[str]:
    return list(dict.fromkeys(host for host, _ in job["chunks"]))


def update(job: Job, **values: object) -> None:
    job.update(values, mtime=int(time.time()))
    state.save(state.JOBS / f"{job['id']}.json", job)


def copy_hooks(host: str, hooks: dict[str, Job]) -> None:
    """A MoM has a file with each hook's settings."""
    folder = Path(f"/run/cluster/{host}/pbs/mom_priv/hooks")
    folder.mkdir(parents=True, exist_ok=True)
    (folder.parent / "config").touch()
    for file in folder.glob("*.HK"):
        if file.stem not in hooks:
            file.unlink(missing_ok=True)
    for name, hook in hooks.items():
        (folder / f"{name}.HK").write_text(f"hook_name={name}\nevent={hook.get('event', '')}\n")


def run_hooks(event: str, host: str, job: Job) -> bool:
    """A hook that fails or rejects loses its changes, and skips the hooks after it."""
    server = state.server()
    copy_hooks(host, server["hook"])
    for hook in sorted(server["hook"].values(), key=lambda hook: int(hook["order"])):
        if event not in hook.get("event", ""):
            continue
        others = [
            other
            for other in state.jobs().values()
            if other["job_state"] in "RES" and host in hosts(other)
        ]
        given = {
            "type": getattr(pbs, event.upper()),
            "jobs": [*others, job] if event == "exechost_periodic" else [job],
            "resources": server["resource"],
            "script": hook["script"],
        }
        result = subprocess.run(
            ["/run/cluster/as-node", host, "/usr/bin/python3", pbs.__file__],
            input=json.dumps(given),
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        if result.returncode:
            return False
        job["used"].setdefault(host, {}).update(json.loads(result.stdout).get(job["id"], {}))
    return True


def account(job: Job, kind: str, text: str = "") -> None:
    with open(state.HOME / "server_priv/accounting/today", "a") as log:
        print(time.strftime(f"%m/%d/%Y %H:%M:%S;{kind};") + f"{job['id']};{text}", file=log)


def follow_signal(job: Job) -> None:
    suspends = state.altered(job["id"]).get("signal") == "suspend"
    if suspends and job["job_state"] == "R":
        os.killpg(job["session_id"], signal.SIGSTOP)
        for host in hosts(job):
            run_hooks("execjob_postsuspend", host, job)
        update(job, job_state="S", substate=43)
        account(job, "z")
    elif not suspends and job["job_state"] == "S":
        for host in hosts(job):
            run_hooks("execjob_preresume", host, job)
        os.killpg(job["session_id"], signal.SIGCONT)
        update(job, job_state="R", substate=42)
        account(job, "r")


def execute(job: Job) -> int:
    """Runs the job's command until it ends or is stopped, and returns its exit status."""
    home = "/run/cluster/home/" + job["euser"]
    environment = {"PBS_JOBID": job["id"], "HOME": home, "PATH": "/run/pbs/bin:/usr/bin"}
    environment["PBS_ARRAY_INDEX"] = job["id"].partition("[")[2].partition("]")[0]
    with open(f"{home}/{job['id']}.ER", "a") as errors:
        shutil.chown(errors.name, job["euser"])
        process = subprocess.Popen(
            job["command"],
            user=job["euser"],
            cwd=home,
            env=environment,
            stderr=errors,
            start_new_session=True,
        )
    (state.JOBS / f"{job['id']}.{hosts(job)[0]}.{process.pid}.task").touch()
    stop = state.JOBS / f"{job['id']}.stop"
    job["session_id"] = process.pid
    output = Path(f"{home}/{job['Job_Name']}.o{job['id'].split('.')[0]}")
    output.touch()
    shutil.chown(output, job["euser"])
    start = periodic = time.time()
    while process.poll() is None and not stop.exists() and time.time() - start < job["walltime"]:
        time.sleep(0.02)
        follow_signal(job)
        if time.time() - periodic > int(state.server()["hook"]["gpuacct"]["freq"]):
            for host in hosts(job):
                run_hooks("exechost_periodic", host, job)
            update(job)
            periodic = time.time()
    status = int(stop.read_text()) if stop.exists() else process.poll()
    stop.unlink(missing_ok=True)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    process.wait()
    return -29 if status is None else status


def run(job: Job) -> None:
    """A rerun starts with the earlier run's values, and on a sister with the primary's."""
    primary, *sisters = hosts(job)
    files = [Path(f"/run/cluster/{host}/pbs/mom_priv/jobs/{job['id']}.JB") for host in hosts(job)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    job["used"] = {host: dict(job["used"].get(primary, {})) for host in hosts(job)}
    update(job, job_state="R", substate=42, run_count=job["run_count"] + 1, stime=int(time.time()))
    times = f"user={job['euser']} ctime={job['ctime']} start={job['stime']}"
    places = f"exec_host={job['exec_host']} exec_vnode={job['exec_vnode']}"
    account(job, "S", f"{times} {places}")
    status = (
        execute(job) if all(run_hooks("execjob_begin", host, job) for host in hosts(job)) else -17
    )
    update(
        job,
        job_state="R" if status == -11 else "E",
        substate=60 if status == -11 else 50,
        status=status,
    )
    for host in [*sisters, primary]:
        run_hooks("execjob_epilogue", host, job)
    used = " ".join(
        f"resources_used.{name}={value}" for name, value in state.resources_used(job).items()
    )
    times += f" end={int(time.time())}"
    account(
        job,
        "R" if status == -11 else "E",
        f"{times} {places} Exit_status={status} {used} run_count={job['run_count']}",
    )
    for host in hosts(job):
        run_hooks("execjob_end", host, job)
    for file in files:
        file.unlink()
    if status == -11 and state.altered(job["id"]).get("Hold_Types", "n") != "n":
        update(job, job_state="H", substate=20)
    elif status == -11:
        run(job)
    else:
        substate = {0: 92, 271: 91}.get(status, 93)
        update(job, job_state="F", substate=substate, Exit_status=status, obittime=int(time.time()))


if __name__ == "__main__":
    (state.HOME / "server_priv/accounting").mkdir(parents=True)
    started = set()
    while True:
        for name, queued in state.jobs().items():
            if name not in started:
                started.add(name)
                threading.Thread(target=run, args=[queued]).start()
        time.sleep(0.1)
