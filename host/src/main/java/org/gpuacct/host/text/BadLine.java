package org.gpuacct.host.text;

/** A line that cannot be read, while others may be. Its message says why. */
public final class BadLine extends RuntimeException {
  private static final long serialVersionUID = 1;

  public BadLine(String reason) {
    super(reason, null, false, false);
  }
}
