package org.gpuacct.host;

import java.util.HashSet;
import java.util.Set;

/** A fault that may last. It is logged when it starts, when its cause changes and when it ends. */
public final class LastingFault {
  private static final int MAX_CAUSES = 10;

  /** Without their figures, which change at every try. */
  private final Set<String> causes = new HashSet<>();

  public synchronized void report(String message) {
    if (causes.size() < MAX_CAUSES && causes.add(message.replaceAll("\\d", ""))) {
      Log.warn(message);
    }
  }

  public synchronized void clear(String message) {
    if (!causes.isEmpty()) {
      Log.say(message);
    }
    causes.clear();
  }
}
