package org.gpuacct.gpus;

import org.gpuacct.core.Failure;

/** A card has changed in a way that a driver's library sees only when it starts. */
public final class Outdated extends Failure {
  private static final long serialVersionUID = 1;

  public Outdated(String message) {
    super(message);
  }
}
