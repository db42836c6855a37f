package org.gpuacct.server.api;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.gpuacct.protocol.client.HttpRefusal;

/** Lets a few of each kind of request work at once and some more wait, and refuses the rest. */
final class ConcurrencyLimiter {
  private final class Lane {
    final Semaphore places = new Semaphore(working, true);
    int requests;
  }

  private final int working;
  private final int most;
  private final String refusal;
  private final Map<String, Lane> lanes = new HashMap<>();

  ConcurrencyLimiter(int working, int most, String refusal) {
    this.working = working;
    this.most = most;
    this.refusal = refusal;
  }

  <T> T pass(String kind, Supplier<T> work) {
    Lane lane = enter(kind);
    lane.places.acquireUninterruptibly();
    try {
      return work.get();
    } finally {
      lane.places.release();
      leave(kind, lane);
    }
  }

  private synchronized Lane enter(String kind) {
    Lane lane = lanes.computeIfAbsent(kind, _ -> new Lane());
    if (lane.requests == most) {
      throw new HttpRefusal(HttpRefusal.TOO_MANY, refusal);
    }
    lane.requests++;
    return lane;
  }

  private synchronized void leave(String kind, Lane lane) {
    if (--lane.requests == 0) {
      lanes.remove(kind);
    }
  }
}
