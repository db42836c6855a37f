package org.gpuacct.core.report;

/**
 * What the server made of an import, or of a part of one.
 *
 * @param completedJobs imported before, and now with their nodes or their usage
 * @param knownJobs imported before, as they are
 * @param liveJobs those that an agent or a steward has told of, which stay as they are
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
    long joinedJobs,
    long unjoinedJobs) {
  public static final ImportReport NONE = new ImportReport(0, 0, 0, 0, 0, 0, 0, 0);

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
        joinedJobs + other.joinedJobs,
        unjoinedJobs + other.unjoinedJobs);
  }
}
