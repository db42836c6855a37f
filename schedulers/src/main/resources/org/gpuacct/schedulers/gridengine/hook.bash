#!/bin/bash -p
# gpuacct's Grid Engine prolog and epilog. `gpuacct setup gridengine` writes it.
#
# Usage: env -i THIS prolog|epilog JOB TASK OWNER QUEUE -- [[USER@]SITE_HOOK ARGUMENT...]
#        env -i THIS rank JOB TASK, before each task of `qrsh -inherit`, which gets no prolog
#
# It runs as root, and `env -i` has dropped the submitter's environment. Its facts come from its
# arguments, from qmaster, and from the parts of the spool that no text of the submitter's reaches.
folder=@FOLDER@
isolate=@ISOLATE@
write_back=@WRITE_BACK@
export LC_ALL=C PATH=@PATH@ @CELL@
requeue=99
max_events=20000

kind=$1 job=$2 task=$3 owner=$4 queue=$5
site_hook=("${@:7}")
id=$job
((task == 0)) || id=$job.$task
# The caller is the job's shepherd, which works in the job's spool and lives as long as the job.
shepherd=$PPID
spool=$(readlink "/proc/$shepherd/cwd")
job_folder=$PWD
cd / || exit 0
umask 022
# The job's limits are its submitter's choice, and have been set for this process too.
for limit in v d f t; do ulimit -$limit unlimited 2>/dev/null; done
ulimit -s 8192 2>/dev/null
ulimit -c 0
shopt -s nullglob
# The same choice as in Leases.java.
leases=/dev/shm
[[ $(stat -Lc %a /run/lock 2>/dev/null) != *7 ]] || leases=/run/lock

declare -A file_of index_of state_of variable_of word_of numbers_of can_close holder_of lease_of is_jobs
uuids=() mine=() hiding=()

say() { echo "gpuacct: $*" >&2; }

start_ticks() {
  local stat fields
  IFS= read -rd '' stat 2>/dev/null <"/proc/$1/stat"
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]-Z} != Z ]] && ticks=${fields[19]}
}

# tell NAME LINE...: leaves an event for the agent, which need not run.
tell() {
  local waiting=("$folder"/events/*)
  if ((${#waiting[@]} >= max_events)) || ! printf '%s\n' version=1 "${@:2}" end >"$folder/events/$id.$1.$$"; then
    say "job $id was not recorded: $folder/events is full or cannot be written"
  fi
}

tell_of_job() {
  local IFS=,
  tell "$1" "kind=$1" "job=$id" "user=$owner" "queue=$queue" "project=${project-}" "gpus=${mine[*]}" "start_ms=$2" "${@:3}"
}

changed_ms() { date +%s%3N -r "$1"; }

read_inventory() {
  local uuid file index state variable word numbers closes
  {
    read -ra hiding
    while read -r uuid file index state variable word numbers closes; do
      uuids+=("$uuid")
      file_of[$uuid]=$file index_of[$uuid]=$index state_of[$uuid]=$state
      variable_of[$uuid]=$variable word_of[$uuid]=$word numbers_of[$uuid]=$numbers can_close[$uuid]=$closes
    done
  } 2>/dev/null <"$folder/gpus"
}

# A lease is a file's name. It lasts while its process does, so a crash or a reboot ends it.
read_leases() {
  local uid user name uuid pid start label
  # A user can sit on the host's lock, but never keep two prologs from taking turns.
  exec {own_lock}<"$folder" {host_lock}<"$leases"
  flock "$own_lock"
  flock --timeout 5 "$host_lock"
  while IFS=/ read -rd '' uid user name; do
    [[ $name =~ ^gpuacct\+([A-Za-z0-9-]+)\+([0-9]+)\+([0-9]+)\+([a-z0-9.]+)\+ ]] || continue
    uuid=${BASH_REMATCH[1]} pid=${BASH_REMATCH[2]} start=${BASH_REMATCH[3]} label=${BASH_REMATCH[4]}
    if ! start_ticks "$pid" || [[ $ticks != "$start" ]] || { ((uid != 0)) && ! grep -qsP "^Uid:\t$uid\t" "/proc/$pid/status"; }; then
      rm -f -- "$leases/$name"
      # Its epilog never ran. The agent must not credit it with the next job's work.
      ((uid != 0)) || [[ $label == pick ]] || tell "after.$label" kind=epilog "job=$label"
    elif ((uid == 0)) && [[ $label != pick ]]; then
      holder_of[$uuid]="job $label" is_jobs[$uuid]=1
      [[ $pid != "$shepherd" && ($kind != rank || $label != "$id") ]] || { mine+=("$uuid") && lease_of[$uuid]=$leases/$name; }
    else
      holder_of[$uuid]="$user, through gpuacct pick in process $pid"
    fi
  done < <(find "$leases/" -maxdepth 1 -name 'gpuacct+*' -type f -printf '%U/%u/%f\0')
}

unlock() { exec {own_lock}<&- {host_lock}<&-; }

# give [USER]:[GROUP] UUID...: with isolation, only root and those can open these GPUs.
give() {
  local uuid files=()
  for uuid in "${@:2}"; do [[ ! -c ${file_of[$uuid]-} || ${can_close[$uuid]} != true ]] || files+=("${file_of[$uuid]}"); done
  if $isolate && ((${#files[@]} > 0)); then
    { chmod 660 "${files[@]}" && chown "$1" "${files[@]}"; } || say "the rights of ${files[*]} cannot be set"
  fi
}

slots_of_ranks() (
  set -o pipefail
  timeout 30 qstat -xml -u "$owner" -s rs -g t -g d -q "*@$HOSTNAME" | awk -F'[<>]' -v job="$job" -v task="$task" '
    $2 == "JB_job_number" { number = $3; its_task = 0 } $2 == "tasks" { its_task = $3 } $2 == "slots" { slots = $3 }
    $2 == "/job_list" && number == job && its_task == task { all += slots }
    END { print all + 0 }'
)

# Sets $count, $type and $project, and for a rank $owner. In XML, the submitter's text cannot pose as a tag.
ask_request() {
  local complexes request name default consumable slots=1
  exec {complexes}< <(timeout 30 qconf -sc)
  request=$(timeout 30 qstat -xml -j "$job") && [[ $request == *'<JB_job_number>'* ]] || return
  read -r name type consumable default < <(awk '
    $1 == "gpu" || $2 == "gpu" { best = $0 } $1 ~ /^n?gpus$/ { other = $0 }
    END { $0 = best ? best : other; if (NR) print NF ? $1 " " $3 " " $6 " " $7 : "gpu INT NO 0" }' <&"$complexes") || return
  exec {complexes}<&-
  [[ $kind != rank || ! $request =~ \<JB_owner\>([^<[:cntrl:]]*) ]] || owner=${BASH_REMATCH[1]}
  [[ ! $request =~ \<JB_project\>([^<[:cntrl:]]*) ]] || project=${BASH_REMATCH[1]}
  if [[ $kind == rank ]]; then
    case $consumable in
    YES) slots=$(slots_of_ranks) || return ;;
    JOB) slots=0 ;;
    esac
  elif [[ $consumable == YES && -s $spool/pe_hostfile ]]; then
    slots=$(awk 'NR == 1 { host = $1 } $1 == host { slots += $2 } END { print slots }' "$spool/pe_hostfile")
  fi
  count=$(awk -F'[<>]' -v name="$name" -v amount="$default" -v slots="$slots" '
    $2 ~ /_hard_resource_list$/ { is_hard = $2 !~ /^\// }
    $2 == "CE_name" { is_gpu = is_hard && $3 == name }
    $2 == "CE_doubleval" && is_gpu { amount = $3 }
    END { all = amount * slots; print int(all) + (all > int(all)) }' <<<"$request")
}

# Fills $mine with RSMAP's choice. The line may be forged, so a second one or a wrong count voids it.
follow_scheduler() {
  local lines word uuid
  mapfile -t lines < <(grep -a -E '^SGE_HGR_(gpu|n?gpus)=' "$spool/environment")
  [[ $type == RSMAP && ${#lines[@]} == 1 ]] || return
  read -ra lines <<<"${lines[0]#*=}"
  for word in "${lines[@]}"; do
    for uuid in "${uuids[@]}"; do
      if [[ $word == "$uuid" || $word == "${file_of[$uuid]}" || $word =~ ^[A-Za-z_]*${index_of[$uuid]}$ ]]; then
        [[ " ${mine[*]} " == *" $uuid "* ]] || mine+=("$uuid")
      fi
    done
  done
  ((${#mine[@]} == count)) || { mine=() && false; }
}

# A GPU on which some process runs without a lease is taken last.
choose() {
  local state uuid
  if ! follow_scheduler; then
    for state in idle busy; do
      for uuid in "${uuids[@]}"; do
        [[ ${state_of[$uuid]} != "$state" || -n ${holder_of[$uuid]-} ]] || ((${#mine[@]} == count)) || mine+=("$uuid")
      done
    done
  fi
  for uuid in "${mine[@]}"; do [[ -z ${holder_of[$uuid]-} && ${state_of[$uuid]} != sick ]] || return; done
  ((${#mine[@]} == count))
}

# The job comes back every few seconds, so the admin is told at most once an hour.
report_shortage() {
  local uuid outcome='went back to the queue'
  [[ $kind != rank ]] || outcome='its ranks there got none'
  local text="Check who holds the GPUs of $HOSTNAME, and the count in its complex_values.||Job $id of $owner asked for $count GPUs on $HOSTNAME, and $outcome.||"
  for uuid in "${uuids[@]}"; do
    [[ ${state_of[$uuid]} == @(idle|busy) ]] || holder_of[$uuid]=${state_of[$uuid]}
    text+="GPU ${index_of[$uuid]} ($uuid): ${holder_of[$uuid]-free}|"
  done
  ((${#uuids[@]} > 0)) || text+="No GPU is known there; start gpuacct's agent.|"
  touch "$folder/wanted"
  if [[ -z $(find "$folder/shortage" -mmin -60 2>/dev/null) ]]; then
    tell shortage "subject=No GPU is free on $HOSTNAME" "text=$text"
    touch "$folder/shortage"
    say "too few GPUs are free on $HOSTNAME, so job $id goes back to the queue"
  fi
}

is_closed() {
  $isolate && ${can_close[$1]} && [[ -c ${file_of[$1]} && $(stat -c %U "${file_of[$1]}") != "$owner" ]]
}

# Prints each vendor's variable. A library numbers only the GPUs that the job can open.
variables() {
  local pair uuid number next listed
  ((${#hiding[@]} > 1)) || echo CUDA_VISIBLE_DEVICES=
  for pair in "${hiding[@]:1}"; do
    next=0 listed=
    for uuid in "${uuids[@]}"; do
      [[ ${variable_of[$uuid]} == "${pair%%=*}" ]] || continue
      if [[ " ${mine[*]} " != *" $uuid "* ]]; then
        ! is_closed "$uuid" || continue
      elif [[ ${word_of[$uuid]} != - ]]; then
        listed+=${listed:+,}${word_of[$uuid]}
      else
        for ((number = next; number < next + ${numbers_of[$uuid]}; number++)); do listed+=${listed:+,}$number; done
      fi
      next=$((next + ${numbers_of[$uuid]}))
    done
    echo "${pair%%=*}=${listed:-${pair#*=}}"
  done
}

# It also takes back the GPUs of a job that crashed, before another job gets its group.
take_back() {
  local uuid free=()
  for uuid in "${uuids[@]}"; do [[ -n ${is_jobs[$uuid]-} ]] || free+=("$uuid"); done
  give 0:0 "${free[@]}"
}

lease_mine() {
  local uuid secret
  start_ticks "$shepherd"
  for uuid in "${mine[@]}"; do
    # Anyone can write there, so the name must not be one to guess.
    read -r secret </proc/sys/kernel/random/uuid && : >"$leases/gpuacct+$uuid+$shepherd+$ticks+$id+${secret##*-}" || return
  done
}

prolog() {
  # Where the job's limit could not be lifted, one too small for qstat is too small for any GPU.
  local group count=0 limit_kib
  limit_kib=$(ulimit -v)
  [[ $limit_kib != unlimited && $limit_kib -lt 65536 ]] || ask_request || { say "qmaster did not tell what job $id asked for, so it goes back to the queue" && return $requeue; }
  read_inventory
  read_leases
  take_back
  ((count == 0)) || choose || { report_shortage; return $requeue; }
  lease_mine || return $requeue
  # The first such line stands before any text of the submitter's. Under systemd a job has no group.
  group=$(sed -n '/^add_grp_id=/ { s///p; q }' "$spool/config")
  if ((${group:-0} > 0)); then give "0:$group" "${mine[@]}"; else give "$owner:0" "${mine[@]}"; fi
  unlock
  variables >>"$spool/environment" || return $requeue
  ((count == 0)) || { rm -f "$folder/figures/$id" && tell_of_job prolog "$(changed_ms "$spool/config")"; }
  return 0
}

# On a host that has only ranks, this stands in for the shepherd, for as long as the job's spool is there.
keep() {
  local path=${spool%/*}
  shepherd=$BASHPID kind=epilog write_back=false mine=() lease_of=()
  cd "$path" || exit
  while [[ . -ef $path ]]; do
    sleep 0.3
    # With KEEP_ACTIVE, the spool outlasts the job.
    ((SECONDS < 60)) || { SECONDS=0 && [[ $(timeout 30 qstat -xml -j "$job") != *'<unknown_jobs'* ]]; } || break
  done
  cd / && epilog
}

# Each rank has a group of its own, so the GPUs go to the job's owner.
rank() {
  local count=0 since_ms
  ask_request || { sleep 2 && ask_request; } || { sleep 10 && ask_request; } || return
  read_inventory
  read_leases
  take_back
  if ((${#mine[@]} == 0 && count > 0)) && { choose || { report_shortage; mine=(); false; }; }; then
    # The job has held them since its spool was made. Not every file system knows when that was.
    since_ms=$(stat -c %.3W "${spool%/*}" | tr -d .)
    ((10#$since_ms > 0)) || since_ms=$(date +%s%3N)
    (exec {own_lock}<&- {host_lock}<&- </dev/null &>/dev/null && keep) &
    shepherd=$!
    lease_mine
    tell_of_job prolog "" "at_ms=$since_ms"
  fi
  give "$owner" "${mine[@]}"
  unlock
  variables >>"$spool/environment"
}

# Bash has a clock of its own only from version 5.
uptime_ms() {
  local seconds
  read -r seconds _ </proc/uptime
  echo $((10#${seconds/./} * 10))
}

# 8.1.9 keeps only the usage that it knows, so three counters that Linux leaves at 0 carry it too.
# It takes the figures from before the job's end, since later ones that are not final reach past it.
write_usage() {
  local file=$folder/figures/$id figures=$1 wait_ms=1700
  [[ ! -f $folder/hook-wait ]] || IFS="=" read -r _ wait_ms <"$folder/hook-wait"
  local deadline_ms=$(($(uptime_ms) + wait_ms))
  [[ -d $folder/figures && -f $spool/usage ]] || return
  until grep -qs ^final= "$file" && figures=$(<"$file"); do
    (($(uptime_ms) < deadline_ms)) || break
    grep -qs ":$(stat -c %i "$folder/lock") " /proc/locks || break # No agent runs.
    sleep 0.02
  done
  printf '%s\n' "$figures" | awk -F= '
    /^gpu_/ { print }
    $1 == "gpu_pct" { printf "ru_nswap=%.0f\n", $2 }
    $1 == "gpu_measured_seconds" { printf "ru_msgsnd=%.0f\n", $2 + 0.49 }
    $1 == "gpu_memory_peak_mib" { print "ru_msgrcv=" $2 }' >>"$spool/usage"
}

epilog() {
  read_inventory
  read_leases
  ((${#mine[@]} > 0)) || { unlock && return; }
  local figures=
  [[ ! -f $folder/figures/$id ]] || figures=$(<"$folder/figures/$id")
  tell_of_job epilog "$(changed_ms "${lease_of[${mine[0]}]}")"
  give 0:0 "${mine[@]}"
  rm -f -- "${lease_of[@]}"
  unlock
  ! $write_back || write_usage "$figures"
}

# As the job's owner, the site's hook gets the job's environment. As anyone else it gets only
# Grid Engine's own variables, with those that name the job and its spool set from here.
run_site_hook() (
  ((${#site_hook[@]} > 0)) || exit 0
  local user=$owner names='[A-Za-z_][A-Za-z0-9_]*' variables program=${site_hook[0]}
  [[ $program == /* ]] || user=${program%%@*} program=${program#*@}
  [[ $user == "$owner" && $user != root ]] || names='SGE_(O_[A-Z_]+|ACCOUNT|TASK_[A-Z]+|STD[A-Z]+_PATH|HGR_\w+)|JOB_NAME|REQUEST|NSLOTS|NHOSTS|NQUEUES|PE|RESTARTED'
  mapfile -t variables < <(grep -a -E "^($names)=" "$spool/environment")
  ((task != 0)) || task=undefined
  cd "$job_folder" 2>/dev/null || :
  exec setpriv --reuid "$user" --regid "$(id -g "$user")" --init-groups /usr/bin/env "${variables[@]}" \
    "JOB_ID=$job" "SGE_TASK_ID=$task" "USER=$owner" "LOGNAME=$owner" "HOME=$(getent passwd "$owner" | cut -d: -f6)" \
    "QUEUE=$queue" "HOSTNAME=$HOSTNAME" "SGE_ROOT=$SGE_ROOT" \
    "SGE_CELL=$SGE_CELL" "SGE_JOB_SPOOL_DIR=$spool" "PE_HOSTFILE=$spool/pe_hostfile" "$program" "${site_hook[@]:1}"
)

if [[ $kind == rank ]]; then
  rank
  exit
fi
if [[ $kind == prolog ]]; then
  run_site_hook || exit
  prolog
  exit
fi
# Any other status would run the job again.
(epilog)
run_site_hook
exit 0
