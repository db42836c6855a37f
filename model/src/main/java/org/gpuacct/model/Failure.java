package org.gpuacct.model;

import static java.util.Objects.requireNonNullElse;

import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/** A fault that the user can mend. Its message is one sentence with the cause and the fix. */
public class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Failure(String message) {
    super(message);
  }

  public Failure(String message, Throwable cause) {
    super(message, cause);
  }

  /** What went wrong, in words. The JDK's file exceptions give no more than the path. */
  public static String reason(Throwable fault) {
    return switch (fault) {
      case UncheckedIOException wrapper when wrapper.getCause() != null ->
          reason(wrapper.getCause());
      case NoSuchFileException missing -> missing.getFile() + " does not exist";
      case AccessDeniedException denied -> "no permission for " + denied.getFile();
      case FileAlreadyExistsException existing -> existing.getFile() + " is in the way";
      default -> requireNonNullElse(fault.getMessage(), fault.getClass().getSimpleName());
    };
  }
}
