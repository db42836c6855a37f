#!/bin/sh
# gpuacct's Slurm hook. `gpuacct setup slurm` writes it; it serves as Prolog and as Epilog.
#
# It leaves a file for the agent, whose time is the event's, and waits for nothing. It starts no
# program unless that fails, and always exits 0, since any other status drains the node.
events='@EVENTS@'
max_events=20000

[ -n "${SLURM_JOB_GPUS+set}" ] && [ -d "$events" ] || exit 0

leave_event() {
  set -- "$events"/*
  [ $# -lt "$max_events" ] || return 1
  printf '%s\n' version=1 \
    "context=${SLURM_SCRIPT_CONTEXT-}" "cluster=${SLURM_CLUSTER_NAME-}" "node=${SLURMD_NODENAME-}" \
    "job=${SLURM_JOB_ID-}" "restarts=${SLURM_JOB_RESTART_COUNT-}" "nodes=${SLURM_JOB_NUM_NODES-}" \
    "user=${SLURM_JOB_USER-}" "uid=${SLURM_JOB_UID-}" "account=${SLURM_JOB_ACCOUNT-}" \
    "partition=${SLURM_JOB_PARTITION-}" "gpus=$SLURM_JOB_GPUS" "visible=${CUDA_VISIBLE_DEVICES-}" end \
    >"$events/${SLURM_JOB_ID-}.${SLURM_SCRIPT_CONTEXT-}.$$"
}

if ! leave_event; then
  message="job ${SLURM_JOB_ID-} was not recorded: $events is full or cannot be written"
  echo "gpuacct: $message" >&2
  /usr/bin/timeout 1 /usr/bin/logger -t gpuacct -- "$message"
fi
exit 0
