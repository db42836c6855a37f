# shellcheck shell=sh
# What the .deb and the .rpm do around their files. In a node's image, no systemd runs.
# The agent stops first, and so can ship what it has.
units='gpuacct-agent.service gpuacct-steward.service gpuacct-server.service'

after_install() {
  getent passwd gpuacct >/dev/null ||
    useradd --system --user-group --no-create-home --home-dir /var/lib/gpuacct/server --shell /usr/sbin/nologin gpuacct
  [ -d /var/lib/gpuacct/server ] || install -d -m 700 -o gpuacct -g gpuacct /var/lib/gpuacct/server
  if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    # shellcheck disable=SC2086 # The names are meant to split.
    systemctl try-restart $units || :
  fi
}

# The hooks need none of the package's files, so they stay, with the data and the user who owns it.
before_removal() {
  # shellcheck disable=SC2086
  if [ -d /run/systemd/system ]; then
    systemctl disable --now $units || :
  else
    systemctl disable $units 2>/dev/null || :
  fi
  if [ -e /var/lib/gpuacct/agent/undo-setup ]; then
    # No agent would ever report such a GPU well again, and jobs would wait for it for ever.
    sed -i 's/ sick / idle /' /var/lib/gpuacct/agent/gpus || :
    echo "gpuacct: its prolog goes on handing out GPUs, unless the set-up is undone: sh /var/lib/gpuacct/agent/undo-setup"
  fi
}
