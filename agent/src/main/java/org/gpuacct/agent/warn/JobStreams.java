package org.gpuacct.agent.warn;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Log;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.JobWarning;
import org.gpuacct.schedulers.NodeScheduler;

/**
 * Writes a warning to a job's error file and terminals on this node, where its scheduler does not.
 */
public record JobStreams(NodeScheduler scheduler, Programs programs) {
  private static final int MOST_STREAMS = 8;

  /** It makes no file, cuts none short, and waits for no pipe. */
  private static final String APPEND =
      "printf '\\n%s\\n' \"$1\" | dd of=\"$2\" oflag=append,nonblock,noctty conv=notrunc,nocreat status=none";

  /**
   * The oldest process is the job's script. A younger one may have sent its errors into a file of
   * data.
   */
  public void write(JobWarning warning) {
    List<HostProcess> users =
        ProcessHandle.allProcesses()
            .flatMap(process -> HostProcess.of(process.pid()).stream())
            .filter(process -> process.uid() != 0)
            .toList();
    Map<Long, String> jobs = scheduler.jobsOf(users);
    Set<String> streams = new HashSet<>();
    users.stream()
        .filter(
            process ->
                warning.label().equals(jobs.get(process.id()))
                    || warning.key().rawId().equals(jobs.get(process.id())))
        .sorted(
            Comparator.comparingLong(HostProcess::startTicks).thenComparingLong(HostProcess::id))
        .forEach(
            process -> {
              String stream = process.link("fd/2");
              if ((streams.isEmpty() || stream.startsWith("/dev/pts/"))
                  && streams.size() < MOST_STREAMS
                  && streams.add(stream)) {
                append(process, warning.line());
              }
            });
  }

  /**
   * With the rights of the process's own user, who has chosen the file. A stream that is closed to
   * them gets nothing.
   */
  private void append(HostProcess process, String line) {
    try {
      process
          .gid()
          .ifPresent(
              gid ->
                  programs
                      .run(
                          List.of(
                              "setpriv",
                              "--reuid=" + process.uid(),
                              "--regid=" + gid,
                              "--clear-groups",
                              "--no-new-privs",
                              "/bin/sh",
                              "-c",
                              APPEND,
                              "-",
                              line,
                              "/proc/" + process.id() + "/fd/2"),
                          environment -> {
                            environment.clear();
                            environment.put("PATH", "/usr/bin:/bin");
                          })
                      .outOrFail());
    } catch (Failure e) {
      Log.say(
          "a warning did not reach the output of process "
              + process.id()
              + ": "
              + Failure.reason(e));
    }
  }
}
