package org.gpuacct.server.store;

import org.gpuacct.model.AdminNotice;

/** What a commit keeps other writers from changing. */
public record Lock(Kind kind, String name) {
  /**
   * The policy's tables, messages, credentials, new roll-ups and all else that has no lock of its
   * own.
   */
  public static final Lock SITE = new Lock(Kind.SITE, "");

  /** No other commit runs beside one that has it. */
  public static final Lock EVERYTHING = new Lock(Kind.EVERYTHING, "");

  enum Kind {
    EVERYTHING,
    SITE,
    CLUSTER,
    NODE,
    SPOOL,
    JOB,
    NOTICE
  }

  /** What its steward says of the cluster as a whole. */
  public static Lock onCluster(String name) {
    return new Lock(Kind.CLUSTER, name);
  }

  /** Its row, its GPUs, their samples and stalls, and the allocations on them. */
  public static Lock onNode(String name) {
    return new Lock(Kind.NODE, Statements.storable(name));
  }

  public static Lock onSpool(String id) {
    return new Lock(Kind.SPOOL, id);
  }

  /**
   * All attempts with its id, their pauses and outbox entries, and the starts and ends of their
   * allocations.
   */
  public static Lock onJob(JobId job) {
    return new Lock(Kind.JOB, job.cluster() + "\n" + job.rawId());
  }

  /** The check that a notice is not a repeat. */
  public static Lock onNotice(AdminNotice notice) {
    return new Lock(Kind.NOTICE, notice.subject());
  }
}
