package org.gpuacct.gpus;

import org.gpuacct.model.Failure;

/** A card has changed in a way that a driver's library sees only when it starts. */
public final class LibraryOutdated extends Failure {
  private static final long serialVersionUID = 1;

  public LibraryOutdated(String message) {
    super(message);
  }
}
