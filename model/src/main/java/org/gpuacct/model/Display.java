package org.gpuacct.model;

import java.util.Set;

/**
 * How a metric is shown. Without more, it is in each GPU's row of a job, and in the raw samples.
 *
 * @param name of one reading, without the unit
 * @param totalName of its mean, peak or sum over a job
 * @param heading in a terminal's table; empty for no column
 */
public record Display(
    String name, String totalName, Unit unit, String label, String heading, Set<Place> places) {
  /** Where a figure stands. */
  public enum Place {
    /** A GPU's row of a job. */
    GPU,
    /** The job object too. Few GPUs tell these, so they get a column only where one is known. */
    JOB,
    /** What a GPU does now, /metrics, the charts, and the quarter hours that are kept for good. */
    LIVE,
    /**
     * A job's list of what explains its utilization. In CSV, these come after all other columns.
     */
    DETAIL
  }

  static Display of(String name, Unit unit, String label) {
    return new Display(name, name, unit, label, "", Set.of(Place.GPU));
  }

  static Display detail(String name, Unit unit, String label) {
    return of(name, unit, label).in(Place.GPU, Place.JOB, Place.DETAIL);
  }

  Display total(String other) {
    return new Display(name, other, unit, label, heading, places);
  }

  Display headed(String text) {
    return new Display(name, totalName, unit, label, text, places);
  }

  Display in(Place... some) {
    return new Display(name, totalName, unit, label, heading, Set.of(some));
  }
}
