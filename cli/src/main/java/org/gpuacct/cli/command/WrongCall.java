package org.gpuacct.cli.command;

/** Arguments that are each well-formed and still make no sense. */
public final class WrongCall extends RuntimeException {
  private static final long serialVersionUID = 1;

  public WrongCall(String message) {
    super(message);
  }
}
