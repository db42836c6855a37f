package org.gpuacct.server.query;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.gpuacct.server.store.RollupTable;

/**
 * A roll-up's sums, by the start of their hour. Each counts the attempts that began in it.
 *
 * @param carried for each hour, how many attempts had begun before it and went on in it
 */
record HourlySums(NavigableMap<Long, GroupSum> sums, Map<Long, Integer> carried) {
  static final long HOUR_MS = 3_600_000;
  private static final int VERSION = 2;

  HourlySums() {
    this(new TreeMap<>(), new HashMap<>());
  }

  static long startOf(long timeMs) {
    return timeMs - Math.floorMod(timeMs, HOUR_MS);
  }

  /** Whether a period takes all or nothing of each hour of a roll-up. */
  static boolean fit(RollupTable.Row row, long sinceMs, long untilMs) {
    return LongStream.of(sinceMs, untilMs)
        .allMatch(
            edgeMs -> edgeMs % HOUR_MS == 0 || edgeMs <= row.startMs() || edgeMs >= row.endMs());
  }

  /** For a period that {@link #fit fits}. The total comes first, since it is mostly enough. */
  static GroupSum inside(RollupTable.Row row, byte[] hours, long sinceMs, long untilMs) {
    if (sinceMs <= row.startMs() && row.endMs() <= untilMs) {
      Decoder in = new Decoder(hours);
      return GroupSum.read(in, in.versionUpTo("roll-up", VERSION));
    }
    if (row.endMs() <= sinceMs) {
      return GroupSum.NONE;
    }
    HourlySums all = decode(hours);
    GroupSum sum = total(all.sums.subMap(startOf(sinceMs), untilMs));
    return sum.withJobs(sum.jobs() + all.carried.getOrDefault(sinceMs, 0));
  }

  /** Takes one attempt's sum in an hour. */
  void put(long hourMs, GroupSum sum, boolean beganBefore) {
    sums.put(hourMs, sum.withJobs(beganBefore ? 0 : 1));
    carried.put(hourMs, beganBefore ? 1 : 0);
  }

  GroupSum total() {
    return total(sums);
  }

  void add(HourlySums other) {
    other.sums.forEach((hourMs, sum) -> sums.merge(hourMs, sum, GroupSum::plus));
    other.carried.forEach((hourMs, count) -> carried.merge(hourMs, count, Integer::sum));
  }

  byte[] encode() {
    Encoder out = total().write(new Encoder().number(VERSION));
    long lastMs = 0;
    for (Map.Entry<Long, GroupSum> hour : sums.entrySet()) {
      out.number((hour.getKey() - lastMs) / HOUR_MS).number(carried.getOrDefault(hour.getKey(), 0));
      hour.getValue().write(out);
      lastMs = hour.getKey();
    }
    return out.toBytes();
  }

  static HourlySums decode(byte[] bytes) {
    Decoder in = new Decoder(bytes);
    int version = in.versionUpTo("roll-up", VERSION);
    GroupSum _ = GroupSum.read(in, version);
    HourlySums hours = new HourlySums();
    for (long hourMs = 0; in.hasMore(); ) {
      hourMs += in.number() * HOUR_MS;
      hours.carried.put(hourMs, in.integer());
      hours.sums.put(hourMs, GroupSum.read(in, version));
    }
    return hours;
  }

  private static GroupSum total(Map<Long, GroupSum> sums) {
    return sums.values().stream().reduce(GroupSum.NONE, GroupSum::plus);
  }
}
