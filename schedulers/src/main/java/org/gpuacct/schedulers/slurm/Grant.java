package org.gpuacct.schedulers.slurm;

/**
 * What a job has of one of a node's GPUs.
 *
 * @param kind gpu, shard or mps
 */
record Grant(String position, String kind, int parts) {
  static final String WHOLE = "gpu";

  static Grant whole(String position) {
    return new Grant(position, WHOLE, 1);
  }
}
