# shellcheck shell=sh
# Makes gpuacct's hook the prolog and epilog of this host. A hook that the site has is kept, as the
# arguments after `--`. It can be run again.
set -eu
hook=@HOOK@
export SGE_SINGLE_LINE=1 PATH=@PATH@ @CELL@
host=$(hostname)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# setting KIND: reads a configuration, and prints nothing for NONE.
setting() { awk -v key="$1" '$1 == key && toupper($2) != "NONE" { sub(/^[^ ]+ +/, ""); print }'; }

# wrapped KIND SITE_HOOK
wrapped() {
  site=$2
  case $site in *"/gridengine-hook "*) site=${site#* --} ;; esac
  echo "root@/usr/bin/env -i $hook $1 \$job_id \$ja_task_id \$job_owner \$queue --${site:+ }${site# }"
}

qconf -sconf >"$scratch/global" </dev/null
if qconf -sconf "$host" >"$scratch/old" 2>/dev/null </dev/null; then change=-Mconf; else change=-Aconf; fi
grep -Ev '^(#|prolog|epilog|$)' "$scratch/old" >"$scratch/$host" || :
for kind in prolog epilog; do
  of_host=$(setting $kind <"$scratch/old")
  of_host=${of_host:-$(setting $kind <"$scratch/global")}
  echo "$kind $(wrapped $kind "$of_host")" >>"$scratch/$host"
  # A queue's setting wins over the host's, and takes effect at once.
  for queue in $(qselect -q "*@$host" 2>/dev/null </dev/null); do
    of_queue=$(qconf -sq "$queue" </dev/null | setting $kind)
    qconf -mattr queue $kind "$(wrapped $kind "${of_queue:-$of_host}")" "$queue" </dev/null
  done
done
qconf $change "$scratch/$host" </dev/null
