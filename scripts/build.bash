# shellcheck shell=bash
# Finding a JDK and building, for the scripts at the root. They set $checkout first.
# Nothing here is exported: `gpuacct run` hands its environment on to the user's command.
: "${checkout:?}"
jdk=
# shellcheck source=scripts/java.bash
source "$checkout/scripts/java.bash"

die() {
  echo "gpuacct: $*" >&2
  exit 1
}

# Sets $jdk to the first JDK 25 or later, by its release file, which costs no JVM.
find_jdk() {
  local line on_path
  on_path=$(type -P java) && on_path=$(readlink -f "$on_path")
  for jdk in "${JAVA_HOME-}" "$checkout/.build/current/jdk" "${on_path%/bin/java}" \
    /usr/lib/jvm/* /usr/java/* /opt/java/* "${HOME-}"/.sdkman/candidates/java/*; do
    [[ -n $jdk && -r $jdk/release && -x $jdk/bin/javac ]] || continue
    while read -r line; do
      if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 25)); then
        return
      fi
    done <"$jdk/release"
  done
  die "no JDK 25 was found; install one, or set JAVA_HOME to it"
}

maven() { maven_on pom.xml "$@"; }

# maven_on POM ARGUMENT...
maven_on() {
  type -P mvn >/dev/null || die "Maven was not found; install it (on Debian: apt-get install maven)"
  JAVA_HOME=$(readlink -f "$jdk") mvn --batch-mode --no-transfer-progress --file "$checkout/$1" "${@:2}"
}

# A removed file shows in the time of its folder.
is_stale() {
  local stamp=$checkout/.build/current/started
  [[ -e $checkout/pom.xml ]] || return 1
  [[ ! -e $stamp || -n $(find "$checkout"/{pom.xml,scripts,*/pom.xml,*/src/main} -newer "$stamp" -print -quit) ]]
}

commit() { git -C "$checkout" describe --always --dirty --exclude '*' 2>/dev/null || echo unknown; }

# Makes a new folder under .build, and points .build/current at it once it is whole.
build() (
  umask 022
  exec </dev/null >&2
  mkdir -p "$checkout/.build"
  cd "$checkout/.build" || exit
  exec {lock}>lock
  flock "$lock"
  is_stale || return 0

  echo "gpuacct: building, which takes a minute the first time"
  local new jars
  new=$(mktemp -d "$PWD/build-XXXXXX")
  chmod 755 "$new"
  touch "$new/started"
  if ! maven --quiet --projects cli --also-make -Dmaven.test.skip package >log 2>&1; then
    rm -r "$new"
    tail -n 30 log
    die "the build failed; $PWD/log has all of its output"
  fi
  IFS=: read -ra jars <<<"$(<"$checkout/cli/target/plain/classpath")"
  jars=("$checkout"/cli/target/plain/gpuacct-cli-*.jar "${jars[@]}")
  install -D -m 644 -t "$new/lib" "${jars[@]}"
  printf '%s\n' "${jars[@]##*/}" >"$new/classpath"
  commit >"$new/commit"
  ln -s "$(readlink -f "$jdk")" "$new/jdk"

  cache_classes "$new" >>log 2>&1 ||
    echo "gpuacct: no class cache was made, so commands start more slowly; $PWD/log says why"

  ln -sfn "${new##*/}" next
  mv -T next current
  remove_old_builds
)

# Records what the commands load while they ask a demo's server. That cuts their start to a third.
cache_classes() (
  java_command "$1" job
  exec {messages}< <(exec "${java[@]}" org.gpuacct.cli.Main demo --stay 2>&1 >/dev/null)
  # shellcheck disable=SC2064 # The id is meant to be filled in now.
  trap "kill $!" EXIT
  home=$(sed -n '/GPUACCT_HOME=/ { s/.*GPUACCT_HOME=\(.*\) until .*/\1/p; q }' <&"$messages")
  [[ -n $home ]] || exit
  keys=(-keystore "$home/rehearsal.p12" -storepass rehearsal)
  "$jdk/bin/keytool" -genkeypair -groupname secp256r1 -keyalg EC -dname CN=rehearsal "${keys[@]}" &&
    "$jdk/bin/keytool" -exportcert -file "$home/rehearsal.der" "${keys[@]}" || exit
  GPUACCT_HOME=$home "${java[@]}" "-XX:AOTCacheOutput=$1/classes.aot" "-Djavax.net.ssl.keyStore=$home/rehearsal.p12" \
    -Djavax.net.ssl.keyStorePassword=rehearsal org.gpuacct.cli.ClassCacheRun "$home/rehearsal.der"

  # The agent and its probe share one archive, which saves 3 MB. With no request, a probe opens no driver.
  cd "$home" &&
    "$jdk/bin/java" -XX:DumpLoadedClassList=agent.list -cp "$lean" org.gpuacct.agent.simulated.ClassArchiveRun "$home" &&
    "$jdk/bin/java" -XX:DumpLoadedClassList=probe.list -cp "$lean" org.gpuacct.gpus.probe.ProbeMain >/dev/null &&
    sed 's/ id: .*//' agent.list probe.list | awk '!seen[$0]++' >both.list &&
    "$jdk/bin/java" -Xshare:dump -XX:+UseSerialGC -Xmx256m -XX:SharedClassListFile=both.list "-XX:SharedArchiveFile=$1/lib/lean.jsa" -cp "$lean"
)

# Keeps the two newest, and any that a running program names.
remove_old_builds() {
  local old
  find . -maxdepth 1 -name 'build-*' -printf '%T@ %f\n' | sort -rn | tail -n +3 | while read -r _ old; do
    grep -qsF -f <(echo "/$old/lib/") /proc/[0-9]*/cmdline || rm -rf "$old"
  done
}
