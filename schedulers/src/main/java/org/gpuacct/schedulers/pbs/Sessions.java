package org.gpuacct.schedulers.pbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.gpuacct.core.Failure;

/** The MoM starts each task of a job in a session of its own, which no other process can join. */
final class Sessions {
  private static final Pattern RUNNING_TASK =
      Pattern.compile("TI_STATE_RUNNING\\s+sid:\\s+(\\d{1,9})");
  private static final int MAX_ANCESTORS = 100;

  private Sessions() {}

  /**
   * From the MoM's own files. Without its attributes, the output holds no text of the job's owner.
   */
  static Set<Long> of(String jobId) {
    Path mom = PbsConf.momFolder().orElseThrow(() -> new Failure("pbs.conf names no PBS_HOME"));
    String tasks =
        PbsConf.run("printjob", List.of("-a", mom.resolve("jobs/" + jobId + ".JB").toString()))
            .out();
    return RUNNING_TASK
        .matcher(tasks)
        .results()
        .map(task -> Long.valueOf(task.group(1)))
        .filter(id -> id > 1)
        .collect(Collectors.toSet());
  }

  static boolean descendsFrom(long processId, Set<Long> sessions) {
    try {
      long id = processId;
      for (int i = 0; id > 1 && i < MAX_ANCESTORS; i++) {
        String stat = new String(Files.readAllBytes(Path.of("/proc/" + id + "/stat")), UTF_8);
        // The name, which may hold anything, is followed by the state, parent, group and session.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", 5);
        if (fields.length == 5 && sessions.contains(Long.valueOf(fields[3]))) {
          return true;
        }
        id = fields.length == 5 ? Long.parseLong(fields[1]) : 0;
      }
      return false;
    } catch (IOException hasExited) {
      return false;
    }
  }
}
