"""What the double's commands and daemons share: a file for the server, and one for each job."""

import json
import os
from pathlib import Path
from typing import Any

HOME = Path("/run/cluster/head/pbs")
SERVER = HOME / "server.json"
JOBS = HOME / "jobs"

Job = dict[str, Any]


def save(file: Path, value: object) -> None:
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    draft.write_text(json.dumps(value))
    draft.chmod(0o644)
    draft.replace(file)


def server() -> dict[str, dict[str, Any]]:
    return json.loads(SERVER.read_text()) if SERVER.exists() else {"resource": {}, "hook": {}}


def jobs() -> dict[str, Job]:
    return {file.stem: json.loads(file.read_text()) for file in sorted(JOBS.glob("[0-9]*.json"))}


def altered(name: str) -> Job:
    """What commands have set. It is kept apart from what the job's own thread writes."""
    file = JOBS / f"{name}.altered"
    return json.loads(file.read_text()) if file.exists() else {}


def alter(name: str, **values: str) -> None:
    save(JOBS / f"{name}.altered", altered(name) | values)


def resources_used(job: Job) -> dict[str, str]:
    """Numbers add up and JSON objects merge. What only a sister has set is dropped."""
    kinds = server()["resource"]
    hosts = job["used"].values()
    if any(name not in kinds for values in hosts for name in values):
        return {}
    used = {"walltime": "00:00:01"}
    for name in job["used"].get(job["chunks"][0][0], {}):
        parts = [values[name] for values in hosts if name in values]
        if kinds[name] == "string":
            merged = {key: value for part in parts for key, value in json.loads(part).items()}
            used[name] = f"'{json.dumps(merged)}'"
        else:
            used[name] = f"{sum(parts):.6g}" if kinds[name] == "float" else str(sum(parts))
    return used
