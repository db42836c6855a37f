package org.gpuacct.cli.command;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.gpuacct.cli.view.Json;
import org.gpuacct.cli.view.SampledJob;
import org.gpuacct.core.JobState;
import org.gpuacct.core.Sample;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.format.Chunk;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.UnassignedReport;
import org.jspecify.annotations.Nullable;

/** The server's routes, as the commands use them. */
final class ServerApi {
  /** Which jobs to list. Null and empty let all through. */
  record Filter(
      @Nullable Instant since,
      @Nullable Instant until,
      List<JobState> states,
      @Nullable String user) {
    static final Filter ALL = new Filter(null, null, List.of(), null);
  }

  private final ServerClient server;

  ServerApi(Path socket) {
    server = new ServerClient(socket);
  }

  List<JobReport> list(Filter filter, int limit) {
    return Json.readJobs(
        server.get(
            "/api/v1/jobs?limit="
                + limit
                + parameter(
                    "since_ms", filter.since() == null ? null : filter.since().toEpochMilli())
                + parameter(
                    "until_ms", filter.until() == null ? null : filter.until().toEpochMilli())
                + parameter("user", filter.user())
                + filter.states().stream()
                    .map(state -> parameter("state", state.word()))
                    .collect(Collectors.joining())));
  }

  /** The job, or the parts of an array or a composite job. */
  List<JobReport> find(String id, @Nullable Integer attempt) {
    return Json.readJobs(
        server.get("/api/v1/job?id=" + ServerClient.escape(id) + parameter("attempt", attempt)));
  }

  List<UnassignedReport> unassigned(Instant since) {
    return Json.readList(
        server.get("/api/v1/unassigned?since_ms=" + since.toEpochMilli()),
        UnassignedReport[].class);
  }

  SampledJob withSamples(JobReport job) {
    return new SampledJob(
        job,
        position -> {
          String uuid = job.gpus().get(position).uuid();
          List<Sample> samples = new ArrayList<>();
          if (uuid != null) {
            for (Decoder in =
                    new Decoder(
                        server.get(
                            "/api/v1/samples?record_id="
                                + job.recordId()
                                + parameter("uuid", uuid)));
                in.hasMore(); ) {
              samples.addAll(Chunk.decode(in.bytes()));
            }
          }
          samples.sort(Comparator.comparingLong(Sample::startMs));
          return samples;
        });
  }

  private static String parameter(String name, @Nullable Object value) {
    return value == null ? "" : "&" + name + "=" + ServerClient.escape(value.toString());
  }
}
