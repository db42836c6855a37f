# shellcheck shell=sh
# What the .deb and the .rpm do around their files. In a node's image, no systemd runs.
units='gpuacct-server.service gpuacct-agent.service gpuacct-steward.service'

after_install() {
  getent passwd gpuacct >/dev/null ||
    useradd --system --user-group --no-create-home --home-dir /var/lib/gpuacct/server --shell /usr/sbin/nologin gpuacct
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
}
