package org.gpuacct.cli.command;

/** Arguments that are each well-formed and still make no sense. */
public final class UsageError extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UsageError(String message) {
    super(message);
  }
}
