package org.gpuacct.reports;

/** The bounds that the server keeps, and commands tell of. */
public final class Limits {
  /** The most rows in one answer. */
  public static final int MAX_LISTED = 10_000;

  private Limits() {}
}
