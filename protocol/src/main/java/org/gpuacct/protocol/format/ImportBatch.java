package org.gpuacct.protocol.format;

import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Sample;

/**
 * A part of what an admin imports.
 *
 * @param node whose GPUs the series are of
 * @param isTrial whether the server is only to say what it would do
 */
public record ImportBatch(
    boolean isTrial, List<PastJob> jobs, String cluster, String node, List<Batch.Series> series) {
  /** Stands at the start of what is made up for a GPU whose log has no UUID. */
  public static final String UNNAMED = "IMPORTED-";

  private static final double MOST_CARDS = 1e6;

  private static final Codec<PastJob.Place> PLACE =
      new Codec<>(
          3,
          (out, one) ->
              out.text(1, one.node()).number(2, one.gpuCount()).list(3, Codecs.TEXT, one.uuids()),
          in -> new PastJob.Place(in.text(1), in.integer(2), in.list(3, Codecs.TEXT)));

  private static final Codec<PastJob.Gpus> GPUS =
      new Codec<>(
          0,
          (out, one) ->
              out.optionalText(1, one.model()).number(2, one.count()).real(3, one.share()),
          in -> new PastJob.Gpus(in.optionalText(1), in.integer(2), in.real(3)));

  private static final Codec<PastJob> JOB =
      new Codec<>(
          3,
          (out, one) ->
              out.record(1, Codecs.FACTS, one.facts())
                  .list(2, PLACE, one.places())
                  .bytes(3, Chunk.encode(List.of(one.recorded())))
                  .list(4, GPUS, one.gpus())
                  .optionalNumber(5, one.zone() == null ? null : one.zone().getTotalSeconds()),
          ImportBatch::readJob);

  private static final Codec<PastJob> STORED_JOB =
      new Codec<>(1, (out, one) -> out.bytes(1, encode(one)), in -> decodeJob(in.bytes(1)));

  public static ImportBatch ofJobs(boolean isTrial, List<PastJob> jobs) {
    return new ImportBatch(isTrial, jobs, "", "", List.of());
  }

  public byte[] encode() {
    return codec(new AtomicLong()).encode(this);
  }

  public static ImportBatch decode(byte[] bytes) {
    return codec(new AtomicLong()).decode("import", bytes);
  }

  /** The store keeps a job so too. */
  public static byte[] encode(PastJob job) {
    return JOB.encode(job);
  }

  public static PastJob decodeJob(byte[] bytes) {
    return JOB.decode("past job", bytes);
  }

  private static Codec<ImportBatch> codec(AtomicLong count) {
    Codec<Batch.Series> series =
        new Codec<>(
            2,
            (out, one) ->
                out.record(1, Codecs.GPU, one.gpu()).bytes(2, Chunk.encode(one.samples())),
            in -> new Batch.Series(in.record(1, Codecs.GPU), Chunk.decode(in.bytes(2), count)));
    return new Codec<>(
        5,
        (out, one) ->
            out.flag(1, one.isTrial())
                .list(2, STORED_JOB, one.jobs())
                .text(3, one.cluster())
                .text(4, one.node())
                .list(5, series, one.series()),
        in ->
            new ImportBatch(
                in.flag(1), in.list(2, STORED_JOB), in.text(3), in.text(4), in.list(5, series)));
  }

  private static PastJob readJob(FieldReader in) {
    JobFacts facts = in.record(1, Codecs.FACTS);
    List<PastJob.Place> places = in.list(2, PLACE);
    List<Sample> recorded = Chunk.decode(in.bytes(3));
    List<PastJob.Gpus> gpus = in.list(4, GPUS);
    Long zoneSeconds = in.optionalNumber(5);
    if (facts.endMs() == null || recorded.size() != 1) {
      throw new FormatException("a past job has no end");
    }
    if (gpus.stream()
            .anyMatch(
                some -> !(some.share() >= 0 && some.share() <= MOST_CARDS) || some.count() < 1)
        || (zoneSeconds != null && Math.abs(zoneSeconds) > ZoneOffset.MAX.getTotalSeconds())) {
      throw new FormatException("a past job has an impossible share or zone");
    }
    return new PastJob(
        facts,
        places,
        recorded.getFirst(),
        gpus,
        zoneSeconds == null ? null : ZoneOffset.ofTotalSeconds(zoneSeconds.intValue()));
  }
}
