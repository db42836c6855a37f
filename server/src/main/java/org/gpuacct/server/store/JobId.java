package org.gpuacct.server.store;

import org.gpuacct.model.AttemptKey;

/** What all runs of a job have in common, and a later job may have again. */
public record JobId(String cluster, String rawId) {
  static final Columns<JobId> COLUMNS =
      new Columns<JobId>().text("cluster", JobId::cluster).text("raw_id", JobId::rawId);

  public static JobId of(AttemptKey key) {
    return new JobId(Statements.storable(key.cluster()), Statements.storable(key.rawId()));
  }
}
