# shellcheck shell=bash
# The JVM's command line, for the checkout's launcher and the packages'.
# Nothing here is exported: `gpuacct run` hands its environment on to the user's command.
java=()
lean=

# java_command BUILD COMMAND: sets $java to all that comes before the main class.
java_command() {
  local jar commit more=() classpath='' picocli=("$1"/lib/picocli-*.jar)
  # An agent and its probe get only the jars that they need, since the index of each costs memory.
  lean=
  while read -r jar; do
    classpath+=${classpath:+:}$1/lib/$jar
    [[ ! $jar =~ ^(gpuacct-(agent|gpus|schedulers|protocol|host|model)|jackson-annotations|commons-io)-|^jackson-(core|databind)-3 ]] || lean+=${lean:+:}$1/lib/$jar
  done <"$1/classpath"
  read -r commit <"$1/commit"
  java=("${jdk:?}/bin/java" --enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -XX:-UsePerfData -Xlog:disable -cp "$classpath" "-Dgpuacct.lean=$lean" "-Dgpuacct.commit=$commit")
  # Its class files are too old to be cached, and on the boot path they need no verifying.
  java+=("-Xbootclasspath/a:${picocli[0]}" '-Dpicocli.converters.excludes=java.(sql|time).*' -Dpicocli.disable.closures=true)
  # Commands that end soon start faster without the optimizing compiler.
  # They also run inside jobs, whose limit on address space the JVM's usual reserves would exceed.
  # Those that go through gigabytes need that compiler, and a heap that grows only as it must.
  case $2 in
  up | server) read -ra more <<<"${GPUACCT_SERVER_JVM-}" ;;
  *) more=(-XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=32m -XX:ErrorFile=/dev/null) ;;&
  report | import | export) more+=(-Xms32m -Xmn16m) ;;
  *) more+=(-XX:TieredStopAtLevel=1) ;;
  esac
  # Cassandra's driver uses what the JVM would warn of.
  [[ ! $2 =~ ^(up|server|backup)$ ]] || more+=(--sun-misc-unsafe-memory-access=allow)
  [[ $2 != pick ]] || java=(env MALLOC_ARENA_MAX=1 "${java[@]}" -Xmx32m)
  # The cache must hold no machine code, since it is used on other CPUs than the one that made it.
  # Its profiles are of a run without the optimizing compiler, and would keep that from the same methods for good.
  java+=(-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching -XX:-AOTReplayTraining "${more[@]}")
  [[ ! -r $1/classes.aot ]] || java+=("-XX:AOTCache=$1/classes.aot")
}
