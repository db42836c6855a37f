#!/bin/bash
# gpuacct's shepherd_cmd. `gpuacct setup gridengine` writes it.
#
# The execd starts it in the spool of each job and of each task of `qrsh -inherit`. Whatever fails
# here, it goes on to the site's own shepherd_cmd, or else to the shepherd.
if [[ $PWD =~ /active_jobs/([0-9]+)\.([0-9]+)/[^/]+$ ]]; then
  job=${BASH_REMATCH[1]} task=${BASH_REMATCH[2]}
  [[ $task != 1 ]] || ! grep -qax ja_task_id=0 config || task=0
  /usr/bin/env -i @HOOK@ rank "$job" "$task"
else
  job=${PWD##*/}
  # A shepherd that has become the admin_user kills any prolog of a job with a terminal.
  ! grep -qaE '^(pty=1|qrsh_control_port=.+|script_file=Q(RSH|R?LOGIN))$' config || sed -i 's/^admin_user=.*/admin_user=root/' config
fi </dev/null &>/dev/null

shepherd=@SHEPHERD@
[[ ! -s @FOLDER@/site-shepherd ]] || read -r shepherd <@FOLDER@/site-shepherd
# 8.1.9 leaves out the -bg that keeps the shepherd's trace from the job's output.
exec -a "sge_shepherd-${job%.*}" "$shepherd" "${@:--bg}"
