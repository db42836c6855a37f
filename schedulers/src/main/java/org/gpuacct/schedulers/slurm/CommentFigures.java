package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.DoubleSummaryStatistics;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.history.JsonRecords;
import org.gpuacct.schedulers.history.RecordedUsage;
import tools.jackson.databind.JsonNode;

/** The figures that gpuacct or Jobstats has left in AdminComment, which no owner can write. */
final class CommentFigures {
  private static final Pattern JOBSTATS = Pattern.compile("JS1:([A-Za-z0-9+/=]{20,})");
  private static final int MAX_JSON_BYTES = 16 << 20;

  private CommentFigures() {}

  static RecordedUsage read(String comment, double heldSeconds) {
    Matcher jobstats = JOBSTATS.matcher(comment);
    if (jobstats.find()) {
      return ofJobstats(jobstats.group(1), heldSeconds);
    }
    Map<String, String> fields = KeyValues.parse(comment.replace(' ', '\n'));
    RecordedUsage own = RecordedUsage.ofOwn(name -> fields.getOrDefault(name, ""));
    Double measuredPct = RecordedUsage.number(fields.getOrDefault("gpu_measured_pct", ""));
    return new RecordedUsage(
        own.utilizationPct(),
        measuredPct == null ? null : heldSeconds * measuredPct / 100,
        own.memoryPeakMib(),
        own.energyJoules());
  }

  /** Gzipped JSON, with a mean and a peak for each GPU of each node. */
  private static RecordedUsage ofJobstats(String packed, double heldSeconds) {
    try (InputStream in =
        new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(packed)))) {
      JsonNode job = JsonRecords.parse(new String(in.readNBytes(MAX_JSON_BYTES), UTF_8));
      DoubleSummaryStatistics pct = values(job, "gpu_utilization");
      DoubleSummaryStatistics bytes = values(job, "gpu_used_memory");
      return new RecordedUsage(
          pct.getCount() == 0 ? null : pct.getAverage(),
          heldSeconds * pct.getCount() / Math.max(1, job.path("gpus").asLong(pct.getCount())),
          bytes.getCount() == 0 ? null : bytes.getMax() / (1 << 20),
          null);
    } catch (IOException | IllegalArgumentException | BadLine damaged) {
      return RecordedUsage.NONE;
    }
  }

  private static DoubleSummaryStatistics values(JsonNode job, String name) {
    return job.path("nodes")
        .valueStream()
        .flatMap(node -> node.path(name).valueStream())
        .filter(JsonNode::isNumber)
        .mapToDouble(JsonNode::doubleValue)
        .summaryStatistics();
  }
}
