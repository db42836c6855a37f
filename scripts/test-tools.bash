# shellcheck shell=bash
# What ./check and ./bench need beyond a JDK. They set $checkout first.
: "${checkout:?}"
# shellcheck disable=SC2034 # For the scripts that source this one.
slurm_packages=(slurmctld=slurm-wlm slurmdbd=slurmdbd munged=munge mariadbd=mariadb-server ip=iproute2)
# shellcheck disable=SC2034
gridengine_packages=(sge_qmaster=gridengine-master sge_execd=gridengine-exec qconf=gridengine-client aiosmtpd=python3-aiosmtpd)

# Prints the packages whose programs, or files, are not there.
missing_packages() {
  local pair
  for pair in "$@"; do
    [[ $pair == /* && -e ${pair%%=*} ]] || PATH=$PATH:/usr/sbin:/sbin type -P "${pair%%=*}" >/dev/null || echo "${pair#*=}"
  done
}

# install_packages PROGRAM=PACKAGE...: as root on Debian, and without starting their services.
install_packages() (
  local missing policy=/usr/sbin/policy-rc.d
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)) || ! type -P apt-get >/dev/null; then
    echo "gpuacct: these packages are missing, and only root on Debian gets them installed: ${missing[*]}"
    return 0
  fi
  echo "gpuacct: installing ${missing[*]}; none of their services is started or enabled"
  if [[ -e $policy ]]; then
    mv "$policy" "$policy.before-gpuacct"
    trap 'mv -f "$policy.before-gpuacct" "$policy"' EXIT
  else
    trap 'rm -f "$policy"' EXIT
  fi
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$policy"
  local links=(/etc/systemd/system/*.wants/* /etc/rc?.d/S*) link
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
  # The packages enable their services, which would start them at the next boot.
  for link in /etc/systemd/system/{multi-user,timers}.target.wants/* /etc/rc?.d/S*; do
    [[ " ${links[*]} " == *" $link "* ]] || rm -f "$link"
  done
)

# Prints the folder of a recent nvml.h. It is NVIDIA's, so it is found or installed, never committed.
nvml_include() {
  local own=$checkout/.build/nvml-header folder
  for folder in "${NVML_INCLUDE-}" "$own"/targets/*/include /usr/local/cuda/include /usr/include; do
    if grep -qs nvmlTemperature_v1 "$folder/nvml.h"; then
      echo "$folder"
      return
    fi
  done
  type -P micromamba >/dev/null || return 1
  echo "gpuacct: installing nvml.h from conda-forge into $own" >&2
  micromamba create --yes --quiet --prefix "$own" --channel conda-forge --no-deps cuda-nvml-dev=13.2.51 >&2 &&
    echo "$own"/targets/*/include
}

# Leaves .build/fake-nvml/libnvidia-ml.so.1, or says why not.
build_fake_nvml() {
  local include folder=$checkout/.build/fake-nvml
  rm -rf "$folder"
  mkdir -p "$folder"
  if ! type -P gcc >/dev/null || ! include=$(nvml_include); then
    echo "gpuacct: the fake NVML needs gcc and NVIDIA's nvml.h (CUDA 12.9 or later): install micromamba, or name its folder in NVML_INCLUDE"
    return 0
  fi
  compile_fake "$folder" libnvidia-ml.so.1 OLD_DRIVER -isystem "$include" "$checkout/e2e/fake-nvml/nvml.c"
}

# compile_fake FOLDER LIBRARY MACRO ARGUMENT...: leaves it in FOLDER, and with MACRO in FOLDER/old.
compile_fake() {
  local gcc=(gcc -shared -fPIC -O2 -Wall -Wextra -Werror "${@:4}")
  mkdir -p "$1/old"
  "${gcc[@]}" -o "$1/$2" && "${gcc[@]}" "-D$3" -o "$1/old/$2"
}

# Prints the folder that has level_zero/zes_api.h. Only the headers of Debian's package are
# unpacked, since with its library installed every probe on this machine would load that.
level_zero_include() {
  local own=$checkout/.build/level-zero-header folder
  for folder in "${LEVEL_ZERO_INCLUDE-}" "$own/usr/include" /usr/include; do
    [[ ! -e $folder/level_zero/zes_api.h ]] || { echo "$folder" && return; }
  done
  type -P apt-get >/dev/null || return 1
  echo "gpuacct: unpacking Debian's libze-dev into $own" >&2
  mkdir -p "$own"
  (
    cd "$own" || exit
    apt-get -qq download libze-dev 2>/dev/null || { apt-get -qq update && apt-get -qq download libze-dev; } || exit
    dpkg-deb --extract libze-dev_*.deb .
  ) >&2 && echo "$own/usr/include"
}

# Leaves .build/fake-level-zero/libze_loader.so.1, or says why not.
build_fake_level_zero() {
  local include folder=$checkout/.build/fake-level-zero
  rm -rf "$folder"
  if ! type -P gcc >/dev/null || ! include=$(level_zero_include); then
    echo "gpuacct: the fake Level Zero needs gcc and Intel's level_zero/zes_api.h: name the folder above it in LEVEL_ZERO_INCLUDE"
    return 0
  fi
  compile_fake "$folder" libze_loader.so.1 OLD_LOADER -isystem "$include" "$checkout/e2e/fake-level-zero/loader.c"
}

# Prints the folder that has the kernel's kgd_pp_interface.h, from Debian 14's source package.
amdgpu_include() {
  local own=$checkout/.build/amdgpu-header
  [[ -z ${AMDGPU_INCLUDE-} ]] || { echo "$AMDGPU_INCLUDE" && return; }
  if [[ ! -e $own/kgd_pp_interface.h ]]; then
    type -P apt-get >/dev/null || return 1
    echo "gpuacct: unpacking amdgpu's header from the kernel's source into $own" >&2
    "$checkout/e2e/clusters/download-debian" "$own/packages" forky linux-source >&2 || return 1
    dpkg-deb --fsys-tarfile "$own"/packages/linux-source-*.deb | tar -xO --wildcards './usr/src/linux-source-*.tar.xz' |
      tar -xJC "$own" --wildcards --transform 's,.*/,,' '*/amd/include/kgd_pp_interface.h' || return 1
    rm -rf "$own/packages"
  fi
  echo "$own"
}

# Leaves .build/fake-amdgpu/gpu-metrics, or says why not.
build_fake_amdgpu() {
  local include folder=$checkout/.build/fake-amdgpu
  rm -rf "$folder"
  if ! type -P gcc >/dev/null || ! include=$(amdgpu_include); then
    echo "gpuacct: AMD's tables need gcc and kgd_pp_interface.h from Linux 6.19 or later: name its folder in AMDGPU_INCLUDE"
    return 0
  fi
  # The header includes one of the kernel's, of which its structs need nothing.
  install -D /dev/null "$folder/linux/units.h"
  gcc -O2 -Wall -Wextra -Werror -isystem "$include" -isystem "$folder" -o "$folder/gpu-metrics" "$checkout/e2e/fake-amdgpu/metrics.c"
}

# Leaves .build/htcondor, unless HTCONDOR names another folder from unpack-htcondor.
unpack_htcondor() {
  local folder=$checkout/.build/htcondor
  if [[ -z ${HTCONDOR-} && ! -d $folder ]] && ((EUID == 0)) && type -P apt-get >/dev/null; then
    echo "gpuacct: unpacking Debian 13's HTCondor into $folder"
    apt-get -qq update
    "$checkout/e2e/clusters/unpack-htcondor" "$folder" || echo "gpuacct: HTCondor could not be unpacked"
  fi
}

# Leaves .build/debian-trixie and .build/debian-forky, into which the packages' tests install.
make_debians() {
  local suite folder
  install_packages mmdebstrap=mmdebstrap
  for suite in trixie forky; do
    folder=$checkout/.build/debian-$suite
    if [[ ! -d $folder ]] && ((EUID == 0)) && type -P mmdebstrap >/dev/null; then
      echo "gpuacct: making a Debian $suite in $folder"
      "$checkout/e2e/clusters/make-debian" "$folder" $suite || echo "gpuacct: no Debian $suite could be made"
    fi
  done
}

# Leaves the newest PostgreSQL in .build/postgres, or else installs Debian's.
find_postgres() {
  local own=$checkout/.build/postgres
  if [[ ! -x $own/bin/initdb ]] && type -P micromamba >/dev/null; then
    echo "gpuacct: installing PostgreSQL from conda-forge into $own"
    micromamba create --yes --quiet --prefix "$own" --channel conda-forge postgresql=18.6 || true
  fi
  [[ -x $own/bin/initdb ]] || install_packages /usr/lib/postgresql=postgresql
}

# Leaves Cassandra's jars in .build/cassandra. It runs on no Java later than 17.
find_cassandra() {
  local own=$checkout/.build/cassandra javas=(/usr/lib/jvm/*-17-*/bin/java)
  install_packages "${javas[0]}=openjdk-17-jre-headless"
  if [[ ! -d $own ]]; then
    echo "gpuacct: fetching Cassandra's jars into $own"
    maven_on e2e/clusters/cassandra.xml --quiet \
      org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies -DincludeScope=runtime "-DoutputDirectory=$own.part" &&
      mv "$own.part" "$own"
  fi
}

# Leaves Kubernetes' control plane, a kubelet and kubectl in .build/kubernetes.
find_kubernetes() {
  local own=$checkout/.build/kubernetes
  if [[ ! -x $own/bin/kubectl ]] && type -P micromamba >/dev/null; then
    echo "gpuacct: installing Kubernetes and etcd from conda-forge into $own"
    micromamba create --yes --quiet --prefix "$own" --channel conda-forge kubernetes-{server,node,client}=1.34.3 etcd || true
  fi
}

# Leaves a Python in .build/python, with what the package is built and tested with.
find_python() {
  local own=$checkout/.build/python
  if [[ ! -x $own/bin/pytest ]] && type -P micromamba >/dev/null; then
    echo "gpuacct: installing Python, pandas, Jupyter and MLflow from conda-forge into $own"
    micromamba create --yes --quiet --no-pyc --prefix "$own" --channel conda-forge python=3.12 pip flit-core pytest pandas nbclient ipykernel mlflow-skinny || true
  fi
}

# Puts ruff and mypy on the PATH if it can. Debian 12 has no ruff.
find_python_linters() {
  local own=$checkout/.build/python-linters
  if [[ ! -x $own/bin/ruff ]] && type -P micromamba >/dev/null; then
    echo "gpuacct: installing ruff and mypy from conda-forge into $own"
    micromamba create --yes --quiet --prefix "$own" --channel conda-forge ruff=0.16.9 mypy=2.3.0
  fi
  PATH=$own/bin:$PATH
}

# Puts ESLint and tsc on the PATH if it can. Debian 12's Node.js is too old for them.
find_javascript_linters() {
  local own=$checkout/.build/node
  PATH=$checkout/node_modules/.bin:$own/bin:$PATH
  if [[ ! $(node --version 2>&1) =~ ^v[2-9][0-9] ]] && type -P micromamba >/dev/null; then
    echo "gpuacct: installing Node.js from conda-forge into $own"
    micromamba create --yes --quiet --prefix "$own" --channel conda-forge nodejs=22
    hash -r
  fi
  if [[ ! $checkout/node_modules/.package-lock.json -nt $checkout/package-lock.json ]] && type -P npm >/dev/null; then
    npm ci --prefix "$checkout" --no-audit --no-fund --loglevel error >/dev/null
  fi
}

# lint PROGRAM ARGUMENT...: a linter that is missing is skipped by name, or fails in CI.
lint() {
  if type -P "$1" >/dev/null; then
    "$@"
  elif [[ -n ${CI-} ]]; then
    die "$1 is missing"
  else
    echo "gpuacct: skipped the linter $1, which is missing"
  fi
}
