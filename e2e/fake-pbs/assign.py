"""Leaves the file in which the cgroups hook names a job's GPUs, which needs cgroup v1 to run.

A job named `unassigned` gets none, and one named `numbered` minor numbers, as from older hooks.
One named `amd` or `intel` gets one GPU in that vendor's variable, as from a site's own hook.
"""

import fcntl
import os

import pbs

OTHER_VENDORS = {"amd": "ROCR_VISIBLE_DEVICES=2", "intel": "ZE_AFFINITY_MASK=3"}

job = pbs.event().job
node = pbs.get_local_nodename()
aux = pbs.pbs_conf["PBS_HOME"] + "/aux/"
with open(aux + ".lock", "w") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    if pbs.event().type == pbs.EXECJOB_END:
        if os.path.exists(aux + job.id + ".env"):
            os.remove(aux + job.id + ".env")
    elif str(job.Job_Name) in OTHER_VENDORS:
        with open(aux + job.id + ".env", "w") as file:
            file.write(OTHER_VENDORS[str(job.Job_Name)])
    elif str(job.Job_Name) != "unassigned":
        taken = set()
        for name in os.listdir(aux):
            if name.endswith(".env"):
                with open(aux + name) as file:
                    taken |= {gpu[-1:] for gpu in file.read().partition("=")[2].split(",")}
        chunks = [chunk for chunk in job.exec_vnode.chunks if chunk.vnode_name == node]
        count = sum(chunk.chunk_resources["ngpus"] or 0 for chunk in chunks)
        gpus = [minor for minor in "01234567" if minor not in taken][:count]
        if str(job.Job_Name) != "numbered":
            gpus = [
                f"GPU-abc0{node[-1]}00{minor}-1111-2222-3333-00000000000{minor}" for minor in gpus
            ]
        with open(aux + job.id + ".env", "w") as file:
            file.write("CUDA_VISIBLE_DEVICES=" + ",".join(gpus) if gpus else "")
        os.chmod(aux + job.id + ".env", 0o644)
