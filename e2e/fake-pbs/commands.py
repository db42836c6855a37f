#!/usr/bin/python3
"""The double's qmgr, qsub and their kin, by the name under which this is called."""

import calendar
import getopt
import json
import os
import pwd
import re
import subprocess
import sys
import time
from pathlib import Path

import state


def qmgr(arguments: list[str]) -> None:
    server = state.server()
    for line in arguments[1:] or sys.stdin.read().splitlines():
        verb, kind, name, rest = (line + "  ").split(" ", 3)
        settings = {
            key: value.strip('"') for key, value in re.findall(r'(\w+)=("[^"]*"|\w+)', rest)
        }
        if (verb, kind) == ("set", "server"):
            server["settings"] = dict([name.split("=")])
        elif verb == "list":
            for found, value in server.get(kind, {}).items():
                if name in ("", found):
                    print(
                        f"{kind.title()} {found}\n    type = {value if kind == 'resource' else 'site'}"
                    )
        elif (verb == "create") == (name in server[kind]):
            sys.exit(f"qmgr: {kind} {name} exists already, or not at all")
        elif verb == "create":
            server[kind][name] = settings["type"] if kind == "resource" else {"order": 1}
        elif verb == "delete":
            del server[kind][name]
        elif verb == "import":
            server[kind][name]["script"] = Path(rest.split()[-1]).read_text()
        else:
            hook = server[kind][name]
            hook.update(settings)
            for sign, event in re.findall(r"event([+-])=(\w+)", rest):
                hook["event"] = hook["event"].replace(event, "") + (event if sign == "+" else "")
            if "freq" in settings and "periodic" not in hook.get("event", ""):
                sys.exit("qmgr: Can't set hook freq value: hook event must contain a periodic one")
        if verb != "list":
            state.save(state.SERVER, server)


def qsub(arguments: list[str]) -> None:
    """Takes -N, -A, -J, -r, -l select=1:host=H[:ngpus=N]+... and -l walltime=SECONDS."""
    pairs, command = getopt.getopt(arguments, "N:A:P:J:r:l:o:e:")
    options = dict(pairs) | dict(value.split("=", 1) for flag, value in pairs if flag == "-l")
    places = re.findall(r"host=(\w+)(?::ngpus=(\d+))?", options["select"])
    number = len(state.jobs())
    first, _, last = options.get("-J", "").partition("-")
    for index in [f"[{i}]" for i in range(int(first), int(last) + 1)] if last else [""]:
        job = {
            "id": f"{number}{index}.head",
            "command": command,
            "chunks": [(host, int(gpus or 0)) for host, gpus in places],
            "walltime": float(options.get("walltime", 1e6)),
            "used": {},
            "Job_Name": options.get("-N", "STDIN"),
            "euser": pwd.getpwuid(os.getuid()).pw_name,
            "queue": "workq",
            "Rerunable": str(options.get("-r") != "n"),
            "job_state": "Q",
            "substate": 10,
            "run_count": 0,
            "ctime": int(time.time()),
            "mtime": int(time.time()),
            "exec_host": "+".join(f"{host}/0" for host, _ in places),
            "exec_vnode": "+".join(f"({h}:{f'ngpus={n}:' if n else ''}ncpus=1)" for h, n in places),
            "project": options.get("-P", "_pbs_project_default"),
        } | ({"Account_Name": options["-A"]} if "-A" in options else {})
        state.save(state.JOBS / f"{job['id']}.json", job)
    print(f"{number}{'[]' if last else ''}.head")


def qdel(arguments: list[str]) -> None:
    state.save(state.JOBS / f"{arguments[0]}.stop", 271)


def qhold(arguments: list[str]) -> None:
    """It leaves a running job running."""
    options, (name,) = getopt.getopt(arguments, "h:")
    if "[" in name:
        sys.exit("qhold: Request invalid for state of job")
    state.alter(name, Hold_Types=options[0][1], comment="Job held by root")


def qalter(arguments: list[str]) -> None:
    """Takes -W comment="TEXT"."""
    options, (name,) = getopt.getopt(arguments, "W:")
    state.alter(name, comment=options[0][1].removeprefix("comment=").strip('"'))


def qmsg(arguments: list[str]) -> None:
    _, (text, name) = getopt.getopt(arguments, "E")
    state.alter(name, message=text)


def qrerun(arguments: list[str]) -> None:
    if state.jobs()[arguments[0]]["Rerunable"] != "True":
        sys.exit("qrerun: job is not rerunnable")
    run = state.jobs()[arguments[0]]["run_count"]
    state.save(state.JOBS / f"{arguments[0]}.stop", -11)
    # It waits for the job's end, and may give up on that while the rerun goes on.
    limit = time.time() + int(state.server().get("settings", {}).get("job_requeue_timeout", 45))
    while (job := state.jobs()[arguments[0]])["job_state"] == "R" and job["run_count"] == run:
        if time.time() > limit:
            sys.exit("qrerun: Response timed out. Job rerun request still in progress")
        time.sleep(0.05)


def qrls(arguments: list[str]) -> None:
    state.alter(arguments[-1], Hold_Types="n")


def qsig(arguments: list[str]) -> None:
    """Takes -s suspend or -s resume."""
    state.alter(arguments[2], signal=arguments[1])
    while (state.jobs()[arguments[2]]["job_state"] == "S") != (arguments[1] == "suspend"):
        time.sleep(0.05)


def qselect(arguments: list[str]) -> None:
    options = dict(getopt.getopt(arguments, "Txl:s:t:")[0])
    since = calendar.timegm(
        time.strptime(options.get("-t", "m.ge.197001010000.00"), "m.ge.%Y%m%d%H%M.%S")
    )
    for job in state.jobs().values():
        if (
            job["job_state"] in options["-s"]
            and job["mtime"] >= since
            and "ngpus" in job["exec_vnode"]
        ):
            print(job["id"])


def qstat(arguments: list[str]) -> None:
    """Prints what -f -F json does, which without -E is the first job alone."""
    jobs, shown = state.jobs(), {}
    ids = getopt.getopt(arguments, "ExfF:")[1]
    for name in ids if "-E" in arguments else ids[:1]:
        if name not in jobs:
            print("qstat: Unknown Job Id " + name, file=sys.stderr)
            continue
        times = {
            key: time.ctime(jobs[name][key])
            for key in ("ctime", "stime", "mtime", "obittime")
            if key in jobs[name]
        }
        used = {"resources_used": state.resources_used(jobs[name])}
        shown[name] = jobs[name] | times | used | state.altered(name)
    print(json.dumps({"Jobs": shown}))
    sys.exit(0 if set(ids) <= set(jobs) else 153)


def pbsnodes(arguments: list[str]) -> None:
    """Prints what -a -v -F json does, or takes -o or -r and a host."""
    if arguments[0] in ("-o", "-r"):
        state.alter(arguments[1], state="offline" if arguments[0] == "-o" else "free")
        return
    nodes = {
        host: {
            "Mom": host,
            "state": state.altered(host).get("state", "free"),
            "resources_available": {"host": host, "ncpus": 32, "ngpus": 8, "vnode": host},
        }
        for host in sorted(mom.parent.name for mom in state.HOME.parents[1].glob("node*/pbs"))
    }
    print(json.dumps({"nodes": nodes}))


def pbsdsh(arguments: list[str]) -> None:
    """Takes -n CHUNK. The task has a session of its own."""
    options, command = getopt.getopt(arguments, "n:")
    name = os.environ["PBS_JOBID"]
    host = state.jobs()[name]["chunks"][int(options[0][1])][0]
    task = subprocess.Popen(command, start_new_session=True)
    (state.JOBS / f"{name}.{host}.{task.pid}.task").touch()
    task.wait()


def printjob(arguments: list[str]) -> None:
    file = Path(arguments[-1])
    print("jobid:\t" + file.stem)
    for task in state.JOBS.glob("*.task"):
        if task.name.startswith(f"{file.stem}.{file.parts[3]}."):
            print(
                f"\tstatus:\t\t1\tTI_STATE_RUNNING\n\tsid:\t\t{task.suffixes[-2][1:]}\n\texitstat:\t0"
            )


if __name__ == "__main__":
    globals()[Path(sys.argv[0]).name](sys.argv[1:])
