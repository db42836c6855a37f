package org.gpuacct.model;

import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An attempt that has ended, as a scheduler's history has it.
 *
 * @param places where it ran; empty if the record does not say
 * @param recorded over its whole time: the mean and peak of its GPUs, and the energy of them all.
 *     Blank where the record has no usage
 * @param gpus empty for whole cards of no known model
 * @param zone by which its times were read, where they had none and may have been misread
 */
public record PastJob(
    JobFacts facts,
    List<Place> places,
    Sample recorded,
    List<Gpus> gpus,
    @Nullable ZoneOffset zone) {
  /**
   * Those of its GPUs that are alike.
   *
   * @param model null where the record names none
   * @param share of a card that each is, or {@link #UNKNOWN_SHARE}
   */
  public record Gpus(@Nullable String model, int count, double share) {
    public static final double UNKNOWN_SHARE = 0;

    /** They stay as they are if they are that many, and else become one kind with that share. */
    public static List<Gpus> asCount(List<Gpus> gpus, int count, double share) {
      return gpus.isEmpty() || gpus.stream().mapToInt(Gpus::count).sum() == count
          ? gpus
          : List.of(new Gpus(gpus.size() == 1 ? gpus.getFirst().model() : null, count, share));
    }

    public double cards() {
      return count * share;
    }
  }

  public PastJob(JobFacts facts, List<Place> places, Sample recorded) {
    this(facts, places, recorded, List.of(), null);
  }

  public boolean hasUnknownShare() {
    return gpus.stream().anyMatch(some -> some.share() == Gpus.UNKNOWN_SHARE);
  }

  public PastJob inZone(@Nullable ZoneOffset other) {
    return new PastJob(facts, places, recorded, gpus, other);
  }

  /**
   * One of its nodes.
   *
   * @param gpuCount 0 where the record gives only the sum over all nodes, or {@link #SOME}
   * @param uuids of its GPUs, or their starts; empty where the record names none
   */
  public record Place(String node, int gpuCount, List<String> uuids) {
    /** The count of a job that may have had GPUs on nodes that its record does not name. */
    public static final int SOME = -1;

    public Place {
      node = shortName(node);
    }
  }

  /** Schedulers and monitoring differ in whether a node's name has its domain, or a port. */
  public static String shortName(String host) {
    String name = host.strip().toLowerCase(Locale.ROOT).replaceFirst("^([^:]*):\\d+$", "$1");
    return name.matches("[\\d.]+") ? name : name.split("\\.", 2)[0];
  }

  /** What another record of the same attempt adds to this one. */
  public PastJob completedBy(PastJob other) {
    return new PastJob(
        facts.queued() == null && other.facts.queued() != null
            ? withQueued(other.facts.queued())
            : facts,
        placesKnown() < other.placesKnown() ? other.places : places,
        recorded.isBlank() || (recorded.measuredMs() == 0 && other.recorded.measuredMs() > 0)
            ? other.recordedOver(recorded)
            : recorded,
        gpus.isEmpty() || (hasUnknownShare() && !other.gpus.isEmpty())
            ? other.gpusAs(facts.attempt().gpuCount())
            : gpus,
        zone);
  }

  /** The same cards, where another record has counted them as more or fewer GPUs. */
  private List<Gpus> gpusAs(int count) {
    return Gpus.asCount(gpus, count, gpus.stream().mapToDouble(Gpus::cards).sum() / count);
  }

  private int placesKnown() {
    return places.stream().mapToInt(place -> 1 + place.uuids().size()).sum();
  }

  /** Two records' ends may differ by a second. */
  private Sample recordedOver(Sample span) {
    Sample.Builder moved = Sample.over(span.startMs(), span.endMs());
    Metric.ALL.forEach(metric -> moved.set(metric, recorded.get(metric)));
    return moved.build();
  }

  private JobFacts withQueued(Queued queued) {
    return queued.isSubmit() ? facts.submitted(queued.sinceMs()) : facts.eligible(queued.sinceMs());
  }
}
