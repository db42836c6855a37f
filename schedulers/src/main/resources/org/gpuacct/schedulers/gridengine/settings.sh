# shellcheck shell=sh
# Sets this host's prolog, epilog and shepherd_cmd to gpuacct's, or back, as the last line says.
# A hook that the site has is kept, as the arguments after `--`. It can be run again.
set -eu
hook=@HOOK@
wrapper=@WRAPPER@
site_shepherd=@FOLDER@/site-shepherd
export SGE_SINGLE_LINE=1 PATH=@PATH@ @CELL@
host=$(hostname)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# setting KIND: reads a configuration, and prints nothing for NONE.
setting() { awk -v key="$1" '$1 == key && toupper($2) != "NONE" { sub(/^[^ ]+ +/, ""); print }'; }

# unwrapped SETTING: prints the site's own hook.
unwrapped() {
  site=$1
  case $site in *"/gridengine-hook "*) site=${site#* --} ;; esac
  printf '%s\n' "${site# }"
}

# wrapped KIND SETTING
wrapped() {
  site=$(unwrapped "$2")
  echo "root@/usr/bin/env -i $hook $1 \$job_id \$ja_task_id \$job_owner \$queue --${site:+ }$site"
}

qconf -sconf >"$scratch/global" </dev/null
if qconf -sconf "$host" >"$scratch/old" 2>/dev/null </dev/null; then change=-Mconf; else change=-Aconf; fi
grep -Ev '^(#|prolog|epilog|shepherd_cmd|$)' "$scratch/old" >"$scratch/$host" || :
queues=$(qselect -q "*@$host" 2>/dev/null </dev/null) || :

add_hook() {
  for kind in prolog epilog; do
    of_host=$(setting $kind <"$scratch/old")
    of_host=${of_host:-$(setting $kind <"$scratch/global")}
    echo "$kind $(wrapped $kind "$of_host")" >>"$scratch/$host"
    # A queue's setting wins over the host's, and takes effect at once.
    for queue in $queues; do
      of_queue=$(qconf -sq "$queue" </dev/null | setting $kind)
      qconf -mattr queue $kind "$(wrapped $kind "${of_queue:-$of_host}")" "$queue" </dev/null
    done
  done
  own=$(setting shepherd_cmd <"$scratch/old")
  own=${own:-$(setting shepherd_cmd <"$scratch/global")}
  [ "$own" = $wrapper ] || printf '%s' "$own" >$site_shepherd
  echo "shepherd_cmd $wrapper" >>"$scratch/$host"
  qconf $change "$scratch/$host" </dev/null
  # A running execd looks for a host's first configuration only when the global one is saved again.
  [ $change = -Mconf ] || qconf -Mconf "$scratch/global" </dev/null
}

# A site's hook is set again only where it would not be inherited.
remove_hook() {
  for kind in prolog epilog; do
    of_host=$(unwrapped "$(setting $kind <"$scratch/old")")
    global=$(setting $kind <"$scratch/global")
    [ "${of_host:=$global}" = "$global" ] || echo "$kind $of_host" >>"$scratch/$host"
    for queue in $queues; do
      of_queue=$(qconf -sq "$queue" </dev/null | setting $kind)
      own=$(unwrapped "$of_queue")
      [ "$own" != "$of_queue" ] || continue
      qconf -purge queue $kind "$queue" </dev/null
      inherited=$(qconf -sq "$queue" </dev/null | setting $kind)
      [ "${own:-$of_host}" = "${inherited:-$of_host}" ] || qconf -mattr queue $kind "${own:-NONE}" "$queue" </dev/null
    done
  done
  own=$(setting shepherd_cmd <"$scratch/old")
  [ "$own" != $wrapper ] || own=$(cat $site_shepherd 2>/dev/null) || :
  [ -z "$own" ] || [ "$own" = "$(setting shepherd_cmd <"$scratch/global")" ] || echo "shepherd_cmd $own" >>"$scratch/$host"
  if [ -s "$scratch/$host" ]; then
    qconf $change "$scratch/$host" </dev/null
  elif [ $change = -Mconf ]; then
    qconf -dconf "$host" </dev/null
  fi
  # An execd may call the hook for some seconds more, which must not close the device files again.
  if grep -qs '^isolate=true' $hook; then
    sed -i 's/^isolate=true/isolate=false/' $hook
    awk '$8 == "true" && $2 ~ /^\/dev\// { print $2 }' @FOLDER@/gpus | xargs -r chmod 666
  fi
  rm -f @FOLDER@/undo-setup
}
