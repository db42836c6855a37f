package org.gpuacct.reports;

/**
 * What the server made of an import, or of a part of one.
 *
 * @param completedJobs imported before, and now with their nodes or their usage
 * @param knownJobs imported before, as they are
 * @param liveJobs those that an agent or a steward has told of, which stay as they are
 * @param differingGpuSeconds those of the known whose samples read far otherwise than the stored
 *     ones
 * @param strayGpuSeconds those of a node that none of its cluster's imported jobs names
 * @param joinedJobs those that now have their figures from samples
 * @param unjoinedJobs those on a node with samples, whose GPUs cannot be told
 */
public record ImportReport(
    long newJobs,
    long completedJobs,
    long knownJobs,
    long liveJobs,
    double newGpuSeconds,
    double knownGpuSeconds,
    double differingGpuSeconds,
    double strayGpuSeconds,
    long joinedJobs,
    long unjoinedJobs) {
  public static final ImportReport NONE = ofJoins(0, 0);

  public static ImportReport ofJobs(long fresh, long completed, long known, long live) {
    return new ImportReport(fresh, completed, known, live, 0, 0, 0, 0, 0, 0);
  }

  public static ImportReport ofSamples(double fresh, double known, double differing, double stray) {
    return new ImportReport(0, 0, 0, 0, fresh, known, differing, stray, 0, 0);
  }

  public static ImportReport ofJoins(long joined, long unjoined) {
    return new ImportReport(0, 0, 0, 0, 0, 0, 0, 0, joined, unjoined);
  }

  /** What is left to do, once a turn of joining samples to jobs is over. */
  public record Turn(ImportReport done, int jobs, long waitingJobs) {}

  public ImportReport plus(ImportReport other) {
    return new ImportReport(
        newJobs + other.newJobs,
        completedJobs + other.completedJobs,
        knownJobs + other.knownJobs,
        liveJobs + other.liveJobs,
        newGpuSeconds + other.newGpuSeconds,
        knownGpuSeconds + other.knownGpuSeconds,
        differingGpuSeconds + other.differingGpuSeconds,
        strayGpuSeconds + other.strayGpuSeconds,
        joinedJobs + other.joinedJobs,
        unjoinedJobs + other.unjoinedJobs);
  }
}
