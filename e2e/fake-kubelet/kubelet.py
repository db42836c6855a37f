"""A stand-in for a kubelet with NVIDIA's device plugin. Usage: kubelet.py NODE

It tells the API server and the checkpoint what a real one does, in the same order. A pod's first
container runs as a process of this host, with its volumes mounted and its GPUs' minor numbers in
$MINORS. Of the node's stand-in GPUs, the last is left for dynamic allocation, and the one before
it is time-sliced in two. The annotation pull-seconds delays a container's start.
"""

import contextlib
import json
import os
import signal
import ssl
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NODE = sys.argv[1]
CLUSTER = Path("/run/cluster")
CHECKPOINT = Path("/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint")
TOKEN = (CLUSTER / "kube/tokens.csv").read_text().split(",")[0]
TLS = ssl.create_default_context(cafile=CLUSTER / "kube/ca.crt")
DRIVER = CLUSTER / NODE / "driver"
MINORS = {line.split()[1]: line.split()[0] for line in (DRIVER / "gpus").read_text().splitlines()}
*WHOLE, SLICED, _CLAIMABLE = MINORS
OFFERED = {"nvidia.com/gpu": WHOLE, "nvidia.com/gpu.shared": [f"{SLICED}::0", f"{SLICED}::1"]}

entries: list[Json] = []
over: set[str] = set()
deletions: dict[str, threading.Event] = {}


def request(method: str, path: str, body: Json | None = None) -> Any:
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    asked = urllib.request.Request(
        "https://127.0.0.2:6443/api/v1/" + path,
        None if body is None else json.dumps(body).encode(),
        {"Authorization": "Bearer " + TOKEN, "Content-Type": kind},
        method=method,
    )
    return urllib.request.urlopen(asked, context=TLS)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def admit(pod: Json) -> list[str]:
    """The entries of pods that are over stay in the checkpoint until the next one's turn."""
    container = pod["spec"]["containers"][0]
    ids: list[str] = []
    for resource, count in container["resources"].get("limits", {}).items():
        if resource in OFFERED:
            entries[:] = [entry for entry in entries if entry["PodUID"] not in over]
            taken = [one for entry in entries for one in entry["DeviceIDs"]["-1"]]
            ids = [one for one in OFFERED[resource] if one not in taken][: int(count)]
            entry = {"PodUID": pod["metadata"]["uid"], "ContainerName": container["name"]}
            entries.append(entry | {"ResourceName": resource, "DeviceIDs": {"-1": ids}})
    write_checkpoint()
    return ids


def write_checkpoint() -> None:
    data = {"PodDeviceEntries": entries or None, "RegisteredDevices": OFFERED}
    CHECKPOINT.with_suffix(".new").write_text(json.dumps({"Data": data}))
    CHECKPOINT.with_suffix(".new").rename(CHECKPOINT)


def fill(pod: Json, volume: Json) -> Path:
    about = pod["metadata"]
    if volume.get("hostPath", {}).get("path") == str(CHECKPOINT.parent):
        return CHECKPOINT.parent
    folder: Path = CLUSTER / "pods" / about["name"] / volume["name"]
    folder.mkdir(parents=True, exist_ok=True)
    os.chown(folder, pod["spec"]["securityContext"].get("runAsUser", 0), -1)
    files = {}
    namespace = "namespaces/" + about["namespace"]
    if "configMap" in volume:
        with contextlib.suppress(urllib.error.HTTPError):
            path = f"{namespace}/configmaps/{volume['configMap']['name']}"
            files = json.load(request("GET", path))["data"]
    for source in volume.get("projected", {}).get("sources", []):
        if "serviceAccountToken" in source:
            audience = source["serviceAccountToken"].get("audience")
            bound = {"kind": "Pod", "apiVersion": "v1", "name": about["name"]}
            spec = {"audiences": [audience] if audience else [], "boundObjectRef": bound}
            path = f"{namespace}/serviceaccounts/{pod['spec']['serviceAccountName']}/token"
            files["token"] = json.load(request("POST", path, {"spec": spec}))["status"]["token"]
            files["ca.crt"] = (CLUSTER / "kube/ca.crt").read_text()
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def start(pod: Json, ids: list[str]) -> subprocess.Popen[bytes]:
    spec = pod["spec"]
    container = spec["containers"][0]
    folders = {volume["name"]: fill(pod, volume) for volume in spec.get("volumes", [])}
    mounts = "".join(
        f"mount --mkdir --bind {folders[mount['name']]} {mount['mountPath']} && "
        for mount in container.get("volumeMounts", [])
    )
    environment = {name: os.environ[name] for name in ("PATH", "JAVA_HOME", "LANG")} | {
        "KUBERNETES_SERVICE_HOST": "127.0.0.2",
        "KUBERNETES_SERVICE_PORT": "6443",
        "MINORS": " ".join(MINORS[one.split("::")[0]] for one in ids),
    }
    environment |= {one["name"]: one.get("value", NODE) for one in container.get("env", [])}
    if environment.get("NVIDIA_VISIBLE_DEVICES") == "all":
        environment |= {"LD_LIBRARY_PATH": str(CLUSTER / "lib"), "FAKE_NVML": str(DRIVER)}
    user = spec["securityContext"].get("runAsUser", 0)
    script = f'{mounts}exec nice -n -5 setpriv --reuid {user} --regid {user} --clear-groups "$@"'
    words = container.get("command", ["gpuacct"]) + container.get("args", [])
    command = [word.replace("$$", "$") for word in words]
    with (CLUSTER / "kube" / f"pod-{pod['metadata']['name']}.log").open("a") as log:
        return subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", script, "-", *command],
            cwd="/",
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def run(pod: Json, ids: list[str], deleted: threading.Event) -> None:
    about = pod["metadata"]
    path = f"namespaces/{about['namespace']}/pods/{about['name']}"
    start_time = now()

    def tell(phase: str, state: Json) -> None:
        container = pod["spec"]["containers"][0]
        is_ready = phase == "Running"
        own = {"name": container["name"], "image": container["image"], "imageID": ""}
        status = {
            "phase": phase,
            "startTime": start_time,
            "conditions": [{"type": "Ready", "status": str(is_ready), "lastTransitionTime": now()}],
            "containerStatuses": [own | {"ready": is_ready, "restartCount": 0, "state": state}],
        }
        request("PATCH", path + "/status", {"status": status})

    tell("Pending", {"waiting": {"reason": "ContainerCreating"}})
    time.sleep(float(about.get("annotations", {}).get("pull-seconds", 0.5)))
    process = start(pod, ids)
    tell("Running", {"running": {"startedAt": now()}})
    while process.poll() is None:
        if deleted.wait(0.1):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    ended = {"terminated": {"exitCode": code, "finishedAt": now()}}
    time.sleep(0.5)
    over.add(about["uid"])
    tell("Failed" if code else "Succeeded", ended)
    deleted.wait()
    with contextlib.suppress(urllib.error.HTTPError):
        request("DELETE", path, {"gracePeriodSeconds": 0})


def main() -> None:
    CHECKPOINT.parent.mkdir(parents=True)
    write_checkpoint()
    capacity = {"cpu": "64", "memory": "256Gi", "pods": "100"}
    capacity |= {resource: str(len(ids)) for resource, ids in OFFERED.items()}
    labels = {"kubernetes.io/hostname": NODE, "nvidia.com/gpu.present": "true"}
    ready = {"type": "Ready", "status": "True"}
    status = {"capacity": capacity, "allocatable": capacity, "conditions": [ready]}
    request("POST", "nodes", {"metadata": {"name": NODE, "labels": labels}, "status": status})
    own = f"fieldSelector=spec.nodeName={NODE}"
    for line in request("GET", f"pods?watch=true&resourceVersion=0&timeoutSeconds=86400&{own}"):
        pod = json.loads(line)["object"]
        uid = pod["metadata"]["uid"]
        if uid not in deletions:
            deletions[uid] = threading.Event()
            threading.Thread(target=run, args=(pod, admit(pod), deletions[uid])).start()
        if "deletionTimestamp" in pod["metadata"]:
            deletions[uid].set()


main()
