package org.gpuacct.host;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The command line of a JVM that stays on a node for months, tuned for memory and idle CPU. */
public final class LeanJvm {
  private static final List<String> FLAGS =
      List.of(
          "--enable-native-access=ALL-UNNAMED",
          "-XX:+UseSerialGC",
          "-Xms2m",
          "-Xmn1m",
          "-Xmx256m",
          "-Xss512k",
          "-XX:TieredStopAtLevel=1",
          "-XX:CICompilerCount=1",
          "-XX:CompileCommand=quiet",
          "-XX:ReservedCodeCacheSize=16m",
          "-XX:CompressedClassSpaceSize=32m",
          "-XX:-UsePerfData",
          // At its own address the JDK's class archive stays shared; moved, each JVM copies it.
          "-XX:+UnlockDiagnosticVMOptions",
          "-XX:ArchiveRelocationMode=0",
          // By default these threads wake several times a second, which costs more than sampling.
          "-XX:AsyncDeflationInterval=60000",
          "-XX:ServiceThreadCleanupInterval=60000",
          "-XX:+DisableAttachMechanism",
          "-XX:StringTableSize=1024",
          "-XX:MinHeapFreeRatio=10",
          "--finalization=disabled",
          // Only the optimizing compiler would gain from the classes that this generates.
          "-Djava.lang.invoke.MethodHandle.CUSTOMIZE_THRESHOLD=-1",
          "-XX:+ExitOnOutOfMemoryError",
          "-XX:TrimNativeHeapInterval=60000",
          "-XX:ErrorFile=/dev/null",
          "-XX:-CreateCoredumpOnCrash",
          "-Xlog:disable");

  /**
   * What runs once an interval would be interpreted for most of an hour. Compiling all the JDK's
   * code as early would cost 3 MB.
   */
  private static final List<String> COMPILED_EARLY =
      List.of("org/gpuacct", "java/io", "java/nio", "sun/nio", "java/util/stream");

  private LeanJvm() {}

  public static String java() {
    return System.getProperty("java.home") + "/bin/java";
  }

  /** Takes the starts of the names of the jars that it needs beyond the usual ones. */
  public static List<String> command(
      Class<?> main, List<String> arguments, List<String> libraries) {
    List<String> command = new ArrayList<>(List.of(java()));
    command.addAll(FLAGS);
    command.add("-D" + Build.COMMIT_PROPERTY + "=" + Build.commit());
    for (String name : COMPILED_EARLY) {
      command.add("-XX:CompileCommand=CompileThresholdScaling," + name + "/*.*,0.06");
    }
    // The launcher names the jars that an agent needs, and the build archives their classes.
    String classPath = System.getProperty("gpuacct.lean", System.getProperty("java.class.path"));
    Path archive = Path.of(classPath.split(":", 2)[0]).resolveSibling("lean.jsa");
    if (Files.isReadable(archive)) {
      command.add("-XX:SharedArchiveFile=" + archive);
    }
    StringBuilder jars = new StringBuilder(classPath);
    for (String jar : System.getProperty("java.class.path").split(":", -1)) {
      if (libraries.stream().anyMatch(name -> jar.startsWith(name, jar.lastIndexOf('/') + 1))) {
        jars.append(':').append(jar);
      }
    }
    command.addAll(List.of("-cp", jars.toString(), main.getName()));
    command.addAll(arguments);
    return command;
  }
}
