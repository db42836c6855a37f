package org.gpuacct.schedulers.gridengine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.host.HostProcess;
import org.gpuacct.schedulers.KeyValues;

/** The processes that each start and watch one job. */
final class Shepherds {
  static final String NAME = "sge_shepherd";
  private static final String GROUP = "add_grp_id=";
  private static final Pattern SCOPE = Pattern.compile(":/\\S*/ocs\\d+\\.[\\w.]+\\.scope");

  private static final Pattern SPOOL = Pattern.compile(".*/active_jobs/(\\d+)\\.(\\d+)(/[^/]+)?");

  private Shepherds() {}

  /** Every process of a job has an extra group or, under systemd, the job's scope. */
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
          // The first such line stands before any text of the submitter's.
          String group =
              config.stream()
                  .filter(line -> line.startsWith(GROUP))
                  .findFirst()
                  .orElse(GROUP + 0)
                  .substring(GROUP.length());
          Optional<String> scope =
              group.equals("0") ? scope(Path.of(spool.group())) : Optional.empty();
          processes.stream()
              .filter(
                  process ->
                      group.equals("0")
                          ? scope.filter(process.cgroups()::contains).isPresent()
                              || process.lineage().stream()
                                  .anyMatch(one -> one.parentId() == shepherd.id())
                          : process.groups().contains(group))
              .forEach(process -> jobs.put(process.id(), id));
        }
      } catch (IOException hasEnded) {
        // Its processes are no job's any more.
      }
    }
    return jobs;
  }

  /** That of the job's first process. */
  private static Optional<String> scope(Path spool) throws IOException {
    Long id = KeyValues.number(Files.readString(spool.resolve("job_pid")).strip());
    return Optional.ofNullable(id)
        .flatMap(HostProcess::of)
        .flatMap(first -> SCOPE.matcher(first.cgroups()).results().findFirst())
        .map(MatchResult::group);
  }
}
