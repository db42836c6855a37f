package org.gpuacct.gpus;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.gpuacct.protocol.format.FormatException;
import org.jspecify.annotations.Nullable;

/**
 * One look at a GPU, which its reader fills in. Times are on the monotonic clock. What the driver
 * did not give, or gave an impossible value for, is absent.
 */
public final class Reading {
  private final GpuIdentity identity;
  private final long atMs;
  private final Map<Feature, Long> values = new HashMap<>();
  private final Map<Feature, List<Window>> windows = new HashMap<>();
  private final Map<Feature, String> gaps = new HashMap<>();
  private List<GpuProcess> processes = List.of();
  private List<Xid> xids = List.of();
  private boolean hasPowerOfCard;

  /** An error that the driver reported, by its number. */
  public record Xid(long code, boolean isHardware, String meaning) {}

  public Reading(GpuIdentity identity, long atMs) {
    this.identity = identity;
    this.atMs = atMs;
  }

  public GpuIdentity identity() {
    return identity;
  }

  public Gpu gpu() {
    return identity.gpu();
  }

  public long atMs() {
    return atMs;
  }

  /** For a share of time, it is the latest value, which may be {@link Window#IMPOSSIBLE}. */
  public @Nullable Long get(Feature feature) {
    return values.get(feature);
  }

  /** What the driver has recorded of a share of time since the last look, oldest first. */
  public List<Window> windows(Feature feature) {
    return windows.getOrDefault(feature, List.of());
  }

  public boolean has(Feature feature) {
    return values.getOrDefault(feature, Window.IMPOSSIBLE) != Window.IMPOSSIBLE
        || windows(feature).stream().anyMatch(window -> window.value() != Window.IMPOSSIBLE);
  }

  /** Why a feature is missing, if the reader knows. */
  public Optional<String> gap(Feature feature) {
    return Optional.ofNullable(gaps.get(feature));
  }

  /** Those that compute or draw on it; null if they were not listed. */
  public @Nullable List<GpuProcess> processes() {
    return values.containsKey(Feature.PROCESSES) ? processes : null;
  }

  public List<Xid> xids() {
    return xids;
  }

  /** Whether its power and energy are a share of what the whole card reports. */
  public boolean hasPowerOfCard() {
    return hasPowerOfCard;
  }

  /** Drivers return nonsense with a good status. Clamping it would make an idle GPU look busy. */
  public Reading set(Feature feature, @Nullable Long value) {
    if (value != null && feature.canBe(value)) {
      values.put(feature, value);
    } else if (value != null) {
      miss(feature, "the driver gave an impossible value");
      if (feature.isShareOfTime()) {
        values.put(feature, Window.IMPOSSIBLE);
      }
    }
    return this;
  }

  /** For a mean or a peak of the table of metrics. */
  public Reading set(Metric metric, @Nullable Long value) {
    return set(Feature.reading(metric), value);
  }

  public Reading setFlag(Feature feature, boolean value) {
    return set(feature, value ? 1L : 0L);
  }

  /** Each vouches for the other. */
  public Reading setMemory(@Nullable Long usedBytes, @Nullable Long totalBytes) {
    boolean areAtOdds =
        totalBytes != null && (totalBytes <= 0 || (usedBytes != null && usedBytes > totalBytes));
    return set(Feature.MEMORY_USED_BYTES, areAtOdds ? Long.valueOf(-1) : usedBytes)
        .set(Feature.MEMORY_TOTAL_BYTES, areAtOdds ? Long.valueOf(-1) : totalBytes);
  }

  /** Where the GPU has no figure of its own. Call it after {@link #setProcesses}. */
  public Reading setMemoryOfProcesses(@Nullable Long totalBytes) {
    long usedBytes = 0;
    boolean isKnown = processes() != null;
    for (GpuProcess process : processes) {
      isKnown &= process.memoryBytes() != null;
      usedBytes += requireNonNullElse(process.memoryBytes(), 0L);
    }
    return setMemory(isKnown ? Long.valueOf(usedBytes) : null, totalBytes);
  }

  public Reading addWindows(Feature feature, List<Window> recorded) {
    if (!recorded.isEmpty()) {
      windows.put(feature, recorded);
    }
    return this;
  }

  /** Of several engines' windows, it keeps those with the most work. */
  public Reading addWindowsIfBusier(Feature feature, List<Window> recorded) {
    return windows(feature).isEmpty() || work(recorded) > work(windows(feature))
        ? addWindows(feature, recorded)
        : this;
  }

  public Reading setProcesses(List<GpuProcess> listed) {
    for (GpuProcess process : listed) {
      if (!process.isPlausible()) {
        return miss(Feature.PROCESSES, "the driver's list is garbled");
      }
    }
    processes = listed;
    return setFlag(Feature.PROCESSES, true);
  }

  public Reading setXids(List<Xid> reported) {
    xids = reported;
    return this;
  }

  public Reading miss(Feature feature, String why) {
    gaps.putIfAbsent(feature, why);
    return this;
  }

  /** Takes over what only a whole card reports. Its power counts once, as a share for each part. */
  public Reading inherit(Reading card, double share) {
    hasPowerOfCard = true;
    for (Feature feature :
        List.of(
            Feature.POWER_MILLIWATTS, Feature.ENERGY_MILLIJOULES, Feature.POWER_LIMIT_MILLIWATTS)) {
      values.remove(feature);
      take(card, feature, share);
    }
    for (Feature feature :
        List.of(
            Feature.TEMPERATURE_CELSIUS,
            Feature.THROTTLING,
            Feature.ECC_ERRORS,
            Feature.XID_EVENTS,
            Feature.reading(Metric.SM_CLOCK_MEGAHERTZ))) {
      if (!values.containsKey(feature)) {
        take(card, feature, 1);
      }
    }
    return this;
  }

  /** Whether the GPU gave no figure at all. */
  public boolean isBlank() {
    return windows.isEmpty()
        && !values.containsKey(Feature.UTILIZATION)
        && !values.containsKey(Feature.MEMORY_USED_BYTES)
        && !values.containsKey(Feature.POWER_MILLIWATTS)
        && !values.containsKey(Feature.ENERGY_MILLIJOULES);
  }

  /** All but its identity. Both ends are one build, so positions can stand for the features. */
  public void write(Encoder out, boolean withGaps) {

    out.number(atMs).flag(hasPowerOfCard);
    out.list(
        values.entrySet(),
        (one, value) -> one.number(value.getKey().position()).number(value.getValue()));
    out.list(
        windows.entrySet(),
        (one, ring) -> one.number(ring.getKey().position()).list(ring.getValue(), Window::write));
    out.list(
        withGaps ? gaps.entrySet() : Set.<Map.Entry<Feature, String>>of(),
        (one, gap) -> one.number(gap.getKey().position()).text(gap.getValue()));
    out.list(
        processes, (one, p) -> one.number(p.id()).optionalNumber(p.memoryBytes()).number(p.work()));
    out.list(xids, (one, xid) -> one.number(xid.code()).flag(xid.isHardware()).text(xid.meaning()));
  }

  public static Reading read(GpuIdentity identity, Decoder in) {
    Reading reading = new Reading(identity, in.number());
    reading.hasPowerOfCard = in.flag();
    for (int left = in.count(); left > 0; left--) {
      reading.values.put(feature(in), in.number());
    }
    for (int left = in.count(); left > 0; left--) {
      reading.windows.put(feature(in), in.list(Window::read));
    }
    for (int left = in.count(); left > 0; left--) {
      reading.gaps.put(feature(in), in.text());
    }
    reading.processes =
        in.list(one -> new GpuProcess(one.number(), one.optionalNumber(), one.number()));
    return reading.setXids(in.list(one -> new Xid(one.number(), one.flag(), one.text())));
  }

  private void take(Reading card, Feature feature, double share) {
    Long value = card.get(feature);
    if (value != null) {
      values.put(feature, (long) (value * share));
    }
    card.gap(feature).ifPresent(why -> miss(feature, why));
  }

  private static Feature feature(Decoder in) {
    int position = in.integer();
    if (position < 0 || position >= Feature.ALL.size()) {
      throw new FormatException("there is no feature " + position);
    }
    return Feature.ALL.get(position);
  }

  private static long work(List<Window> recorded) {
    long work = 0;
    for (Window window : recorded) {
      work += window.value() * (window.endMs() - window.startMs());
    }
    return work;
  }
}
