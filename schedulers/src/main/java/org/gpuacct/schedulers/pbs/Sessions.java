package org.gpuacct.schedulers.pbs;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Failure;

/** The MoM starts each task of a job in a session of its own, which no other process can join. */
final class Sessions {
  private static final Pattern JOB_OR_TASK =
      Pattern.compile("(?m)^jobid:\\s+(\\S+)|TI_STATE_RUNNING\\s+sid:\\s+(\\d{1,9})");

  private Sessions() {}

  /** From the MoM's own files. Without the attributes, they print no text of a job's owner. */
  static Map<Long, String> jobs() {
    Path folder =
        PbsConf.momFolder()
            .orElseThrow(() -> new Failure("pbs.conf names no PBS_HOME"))
            .resolve("jobs");
    Map<Long, String> jobs = new HashMap<>();
    for (String file :
        requireNonNullElse(
            folder.toFile().list((_, name) -> name.endsWith(".JB")), new String[0])) {
      String job = "";
      for (Matcher line =
              JOB_OR_TASK.matcher(
                  PbsCommands.SYSTEM
                      .run("printjob", List.of("-a", folder.resolve(file).toString()))
                      .out());
          line.find(); ) {
        if (line.group(1) != null) {
          job = line.group(1);
        } else if (Long.parseLong(line.group(2)) > 1) {
          jobs.put(Long.valueOf(line.group(2)), job);
        }
      }
    }
    return jobs;
  }
}
