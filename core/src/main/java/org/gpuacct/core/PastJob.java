package org.gpuacct.core;

import java.util.List;
import java.util.Locale;

/**
 * An attempt that has ended, as a scheduler's history has it.
 *
 * @param places where it ran; empty if the record does not say
 * @param recorded over its whole time: the mean and peak of its GPUs, and the energy of them all.
 *     Blank where the record has no usage
 */
public record PastJob(JobFacts facts, List<Place> places, Sample recorded) {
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
        facts,
        placesKnown() < other.placesKnown() ? other.places : places,
        recorded.isBlank() || (recorded.measuredMs() == 0 && other.recorded.measuredMs() > 0)
            ? other.recordedOver(recorded)
            : recorded);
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
}
