package org.gpuacct.host;

import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.gpuacct.model.HostUsage;

/** Turns looks at one job's processes into what it took of the host between them. */
public final class JobMeter {
  private final int hostCores;
  private Map<Long, HostProcess> before = Map.of();
  private long beforeMs;

  public JobMeter(long startMs, int hostCores) {
    this.beforeMs = startMs;
    this.hostCores = hostCores;
  }

  /** The JDK's own count is that of the cores which this process may use. */
  public static int hostCores() {
    int onlineProcessors = 84;
    return NativeCalls.libc("sysconf", onlineProcessors);
  }

  /** Empty where no process runs, which leaves the span unmeasured. */
  public Optional<HostUsage> look(
      List<HostProcess> processes, OptionalLong cgroupBytes, long nowMs) {
    Map<Long, HostProcess> now = new HashMap<>();
    long cpuMs = 0;
    long residentBytes = 0;
    BigInteger allowed = BigInteger.ZERO;
    for (HostProcess process : processes) {
      now.put(process.id(), process);
      cpuMs += process.cpuMs();
      residentBytes += process.residentBytes();
      allowed = allowed.or(new BigInteger("0" + process.allowedCpus(), 16));
    }
    for (HostProcess old : before.values()) {
      cpuMs -= isStillCounted(old, now) ? old.cpuMs() : 0;
    }
    long spanMs = nowMs - beforeMs;
    before = now;
    beforeMs = nowMs;
    return processes.isEmpty() || spanMs <= 0 || cpuMs < 0
        ? Optional.empty()
        : Optional.of(
            new HostUsage(
                spanMs,
                cpuMs,
                allowed.bitCount() < hostCores ? allowed.bitCount() : 0,
                cgroupBytes.orElse(residentBytes),
                cgroupBytes.isEmpty()));
  }

  /** The time of a process that has ended has moved to the ancestor that waited for it. */
  private boolean isStillCounted(HostProcess old, Map<Long, HostProcess> now) {
    return Stream.iterate(old, Objects::nonNull, child -> before.get(child.parentId()))
        .limit(before.size())
        .anyMatch(one -> now.containsKey(one.id()));
  }
}
