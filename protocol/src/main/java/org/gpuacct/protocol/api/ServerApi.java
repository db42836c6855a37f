package org.gpuacct.protocol.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.gpuacct.host.Log;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Chunk;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.output.Json;
import org.gpuacct.reports.samples.SampledJob;
import org.jspecify.annotations.Nullable;

/** Calls routes, and reads their answers. */
public final class ServerApi {
  private final ServerClient server;

  public ServerApi(Endpoint endpoint) {
    server = new ServerClient(endpoint);
  }

  public <T> T object(Route route, QueryString parameters, Class<T> type) {
    return Json.read(server.call(route, parameters), type);
  }

  public <T> List<T> list(Route route, QueryString parameters, Class<T[]> type) {
    return List.of(object(route, parameters, type));
  }

  public String line(Route route, QueryString parameters) {
    return new String(server.call(route, parameters), UTF_8);
  }

  /** Has the server do something, and passes on what it says. */
  public void tell(Route route, QueryString parameters) {
    Log.say(line(route, parameters).strip());
  }

  public List<JobReport> jobs(Route route, QueryString parameters) {
    return list(route, parameters, JobReport[].class);
  }

  /** The job, or the parts of an array or a composite job. */
  public List<JobReport> find(String id, @Nullable Integer attempt, @Nullable String cluster) {
    return jobs(
        Route.get("job"),
        QueryString.NONE.with("id", id).with("attempt", attempt).with("cluster", cluster));
  }

  public <T> T send(Route route, byte[] body, Class<T> type) {
    return Json.read(server.send(route, body), type);
  }

  public SampledJob withSamples(JobReport job) {
    return withSamples(job, QueryString.NONE);
  }

  /** Only those in a period. */
  public SampledJob withSamples(JobReport job, QueryString period) {
    return new SampledJob(
        job,
        position -> {
          String uuid = job.gpus().get(position).uuid();
          List<Sample> samples = new ArrayList<>();
          if (uuid != null) {
            Decoder in =
                new Decoder(
                    server.call(
                        Route.get("samples"),
                        period.with("record_id", job.recordId()).with("uuid", uuid)));
            while (in.hasMore()) {
              samples.addAll(Chunk.decode(in.bytes()));
            }
          }
          samples.sort(Comparator.comparingLong(Sample::startMs));
          return samples;
        });
  }

  public void tell(Route route, byte[] body) {
    Log.say(new String(server.send(route, body), UTF_8).strip());
  }
}
