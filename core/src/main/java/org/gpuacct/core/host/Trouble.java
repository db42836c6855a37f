package org.gpuacct.core.host;

/** A fault that may last. It is logged when it starts and when it ends, not at every try. */
public final class Trouble {
  private boolean ongoing;

  public synchronized void report(String message) {
    if (!ongoing) {
      Log.say(message);
    }
    ongoing = true;
  }

  public synchronized void clear(String message) {
    if (ongoing) {
      Log.say(message);
    }
    ongoing = false;
  }
}
