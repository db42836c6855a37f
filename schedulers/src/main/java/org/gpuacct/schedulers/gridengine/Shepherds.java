package org.gpuacct.schedulers.gridengine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.core.host.HostProcess;

/** The processes that each start and watch one job. */
final class Shepherds {
  static final String NAME = "sge_shepherd";

  private static final Pattern SPOOL = Pattern.compile(".*/active_jobs/(\\d+)\\.(\\d+)(/[^/]+)?");

  private Shepherds() {}

  /**
   * Every process of a job has an extra group, which the first line of its shepherd's file names.
   */
  static Map<Long, String> jobsOf(List<HostProcess> processes) {
    Map<Long, String> jobs = new HashMap<>();
    for (HostProcess shepherd : HostProcess.named(NAME)) {
      Matcher spool = SPOOL.matcher(shepherd.link("cwd"));
      try {
        if (shepherd.uid() == 0 && spool.matches()) {
          List<String> config = Files.readAllLines(Path.of(spool.group(), "config"), ISO_8859_1);
          String id =
              GridEngine.id(
                  spool.group(1),
                  spool.group(2).equals("1") && config.contains("ja_task_id=0")
                      ? ""
                      : spool.group(2));
          processes.stream()
              .filter(
                  process ->
                      process.groups().stream()
                          .anyMatch(group -> config.indexOf("add_grp_id=" + group) == 0))
              .forEach(process -> jobs.put(process.id(), id));
        }
      } catch (IOException hasEnded) {
        // Its processes are no job's any more.
      }
    }
    return jobs;
  }
}
