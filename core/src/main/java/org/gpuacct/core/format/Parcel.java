package org.gpuacct.core.format;

import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.PastJob;
import org.gpuacct.core.Sample;

/**
 * A part of what an admin imports.
 *
 * @param node whose GPUs the series are of
 * @param isTrial whether the server is only to say what it would do
 */
public record Parcel(
    boolean isTrial, List<PastJob> jobs, String cluster, String node, List<Batch.Series> series) {
  /** Stands at the start of what is made up for a GPU whose log has no UUID. */
  public static final String UNNAMED = "IMPORTED-";

  private static final int VERSION = 1;
  private static final double MOST_CARDS = 1e6;
  private static final int JOB_VERSION = 2;

  public static Parcel ofJobs(boolean isTrial, List<PastJob> jobs) {
    return new Parcel(isTrial, jobs, "", "", List.of());
  }

  public byte[] encode() {
    return new Encoder()
        .number(VERSION)
        .flag(isTrial)
        .list(jobs, (out, job) -> out.bytes(encode(job)))
        .text(cluster)
        .text(node)
        .list(
            series,
            (out, one) -> {
              Words.writeGpu(out, one.gpu());
              out.bytes(Chunk.encode(one.samples()));
            })
        .toBytes();
  }

  public static Parcel decode(byte[] bytes) {
    AtomicLong count = new AtomicLong();
    Decoder in = new Decoder(bytes).version("parcel", VERSION);
    return new Parcel(
        in.flag(),
        in.list(one -> decodeJob(one.bytes())),
        in.text(),
        in.text(),
        in.list(one -> new Batch.Series(Words.readGpu(one), Chunk.decode(one.bytes(), count))));
  }

  /** The store keeps a job so too. */
  public static byte[] encode(PastJob job) {
    Encoder out = new Encoder().number(JOB_VERSION);
    Words.writeFacts(out, job.facts());
    return out.list(
            job.places(),
            (one, place) ->
                one.text(place.node()).number(place.gpuCount()).list(place.uuids(), Encoder::text))
        .bytes(Chunk.encode(List.of(job.recorded())))
        .list(
            job.gpus(),
            (one, gpus) ->
                one.optionalText(gpus.model())
                    .number(gpus.count())
                    .number(Double.doubleToLongBits(gpus.share())))
        .optionalNumber(job.zone() == null ? null : Long.valueOf(job.zone().getTotalSeconds()))
        .toBytes();
  }

  public static PastJob decodeJob(byte[] bytes) {
    Decoder in = new Decoder(bytes);
    int version = in.versionUpTo("past job", JOB_VERSION);
    JobFacts facts = Words.readFacts(in, version);
    List<PastJob.Place> places =
        in.list(one -> new PastJob.Place(one.text(), one.integer(), one.list(Decoder::text)));
    List<Sample> recorded = Chunk.decode(in.bytes());
    if (facts.endMs() == null || recorded.size() != 1) {
      throw new FormatException("a past job has no end");
    }
    if (version == 1) {
      return new PastJob(facts, places, recorded.getFirst());
    }
    List<PastJob.Gpus> gpus =
        in.list(
            one ->
                new PastJob.Gpus(
                    one.optionalText(), one.integer(), Double.longBitsToDouble(one.number())));
    Long zoneSeconds = in.optionalNumber();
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
