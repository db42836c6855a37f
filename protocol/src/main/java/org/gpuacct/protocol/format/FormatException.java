package org.gpuacct.protocol.format;

/** Bytes that are damaged, or of a version that this build does not know. */
public final class FormatException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public FormatException(String message) {
    super(message);
  }

  public FormatException(String message, Throwable cause) {
    super(message, cause);
  }
}
