package org.gpuacct.core.host;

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
          "-XX:+ExitOnOutOfMemoryError",
          "-XX:TrimNativeHeapInterval=60000",
          "-XX:ErrorFile=/dev/null",
          "-XX:-CreateCoredumpOnCrash",
          "-Xlog:disable");

  private LeanJvm() {}

  public static String java() {
    return System.getProperty("java.home") + "/bin/java";
  }

  public static List<String> command(Class<?> main, List<String> arguments) {
    List<String> command = new ArrayList<>(List.of(java()));
    command.addAll(FLAGS);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(arguments);
    return command;
  }
}
