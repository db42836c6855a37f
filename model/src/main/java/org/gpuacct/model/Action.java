package org.gpuacct.model;

import java.util.Locale;

/** What a policy does with an idle job. */
public enum Action {
  NOTIFY("notified"),
  /** Stops the job, so that its GPUs come free, and keeps it in the queue until it is released. */
  HOLD("held"),
  REQUEUE("requeued"),
  CANCEL("cancelled");

  private final String participle;

  Action(String participle) {
    this.participle = participle;
  }

  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  public String participle() {
    return participle;
  }
}
