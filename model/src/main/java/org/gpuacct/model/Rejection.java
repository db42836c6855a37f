package org.gpuacct.model;

/** A request that the server will not carry out. */
public final class Rejection extends Failure {
  private static final long serialVersionUID = 1;

  /** Why not. */
  public enum Reason {
    INVALID,
    UNKNOWN_CALLER,
    FORBIDDEN,
    NOT_FOUND,
    CONFLICT
  }

  private final Reason reason;

  public Rejection(Reason reason, String sentence) {
    super(sentence);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }
}
