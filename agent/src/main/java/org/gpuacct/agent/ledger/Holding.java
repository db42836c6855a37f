package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.gpuacct.agent.sampler.Cards;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.Portion;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.format.Words;
import org.gpuacct.schedulers.Scheduler;
import org.jspecify.annotations.Nullable;

/**
 * The GPUs that one attempt holds on one node.
 *
 * @param confirmed whether the scheduler could be asked for what the hook does not tell
 */
record Holding(Attempt attempt, String node, long startMs, List<Slot> slots, boolean confirmed) {

  /** One of them: the scheduler's word for it, and the GPU, once the driver has told. */
  record Slot(Scheduler.Device device, @Nullable Gpu gpu, long countsFromMs, int lane) {

    boolean isSought() {
      return gpu == null && device.isAny();
    }

    boolean isOn(Gpu other) {
      return gpu != null && gpu.uuid().equals(other.uuid());
    }
  }

  /** Its GPUs are still to be named. */
  static Holding of(
      Attempt attempt,
      String node,
      long startMs,
      List<Scheduler.Device> devices,
      boolean confirmed) {
    List<Slot> slots = devices.stream().map(device -> new Slot(device, null, startMs, 0)).toList();
    return new Holding(attempt, node, startMs, slots, confirmed);
  }

  boolean isOf(String otherNode, AttemptKey key) {
    return node.equals(otherNode) && attempt.key().agreesWith(key);
  }

  /** As the scheduler granted them, without the further slices of a card that it granted whole. */
  List<Scheduler.Device> devices() {
    return slots.stream()
        .map(Slot::device)
        .filter(device -> device.portion().counted() > 0)
        .toList();
  }

  List<String> slotNames() {
    return devices().stream().map(Scheduler.Device::slot).toList();
  }

  /** Whether the two cannot both be true at one time. */
  boolean collidesWith(Holding other) {
    return node.equals(other.node)
        && !(isShared() && other.isShared())
        && !Collections.disjoint(slotNames(), other.slotNames());
  }

  boolean isShared() {
    return count(slot -> slot.device().portion().isShared()) > 0;
  }

  /** Or another tile of it, since a process is listed on all that one device file opens. */
  boolean has(Gpu gpu) {
    return count(
            slot ->
                slot.isOn(gpu)
                    || (slot.gpu() != null
                        && gpu.slice() != null
                        && gpu.deviceFile() != null
                        && gpu.deviceFile().equals(slot.gpu().deviceFile())))
        > 0;
  }

  boolean isJob(@Nullable String id) {
    return attempt.label().equals(id) || attempt.key().rawId().equals(id);
  }

  boolean hasUnknownGpu() {
    return count(slot -> slot.gpu() == null) > 0;
  }

  boolean isAssigned() {
    return count(slot -> slot.device().isAny()) == 0;
  }

  long soughtCount() {
    return count(Slot::isSought);
  }

  /** Names the GPUs that it can. Takes what gives a shared one its lane. */
  Holding withGpus(Cards cards, ToIntFunction<Gpu> lanes) {
    List<Slot> identified = new ArrayList<>();
    for (Slot slot : slots) {
      Scheduler.Device device = slot.device();
      List<Gpu> found =
          slot.gpu() != null
              ? List.of()
              : device.names().stream()
                  .map(cards::named)
                  .filter(gpus -> !gpus.isEmpty())
                  .findFirst()
                  .orElse(List.of());
      if (found.isEmpty()) {
        identified.add(slot);
      }
      for (int i = 0; i < found.size(); i++) {
        Portion portion = device.portion();
        identified.add(
            new Slot(
                i == 0
                    ? device
                    : new Scheduler.Device(
                        device.slot() + "+" + i,
                        device.names(),
                        new Portion(portion.share(), 0, 0)),
                found.get(i),
                slot.countsFromMs(),
                portion.isShared() ? lanes.applyAsInt(found.get(i)) : 0));
      }
    }
    return new Holding(attempt, node, startMs, identified, confirmed);
  }

  /** Puts a card into the first slot that is still sought, if there is one. */
  Holding withFound(Gpu gpu, long countsFromMs) {
    List<Slot> filled = new ArrayList<>(slots);
    slots.stream()
        .filter(slot -> slot.isSought() && slots.stream().noneMatch(other -> other.isOn(gpu)))
        .findFirst()
        .ifPresent(
            slot -> filled.set(slots.indexOf(slot), new Slot(slot.device(), gpu, countsFromMs, 0)));
    return new Holding(attempt, node, startMs, filled, confirmed);
  }

  List<Allocation> allocations(@Nullable Long endMs, boolean endObserved) {
    Long notBeforeStartMs = endMs == null ? null : Math.max(startMs, endMs);
    return slots.stream()
        .map(
            slot ->
                new Allocation(
                    attempt,
                    node,
                    slot.device().slot(),
                    slot.gpu(),
                    startMs,
                    Math.max(startMs, slot.countsFromMs()),
                    notBeforeStartMs,
                    endObserved,
                    slot.device().portion().inLane(slot.lane())))
        .toList();
  }

  static void write(Encoder out, Holding holding) {
    Words.writeAttempt(out, holding.attempt);
    out.text(holding.node)
        .number(holding.startMs)
        .list(
            holding.slots,
            (one, slot) -> {
              one.text(slot.device().slot()).list(slot.device().names(), Encoder::text);
              Words.writePortion(one, slot.device().portion());
              Words.writeOptionalGpu(one, slot.gpu());
              one.number(slot.countsFromMs()).number(slot.lane());
            });
    out.flag(holding.confirmed);
  }

  static Holding read(Decoder in) {
    return new Holding(
        Words.readAttempt(in),
        in.text(),
        in.number(),
        in.list(
            one ->
                new Slot(
                    new Scheduler.Device(
                        one.text(), one.list(Decoder::text), Words.readPortion(one)),
                    Words.readOptionalGpu(one),
                    one.number(),
                    one.integer())),
        in.flag());
  }

  /** The ledger asks at every look, where streams would take most of its time. */
  private int count(Predicate<Slot> test) {
    int count = 0;
    for (Slot slot : slots) {
      count += test.test(slot) ? 1 : 0;
    }
    return count;
  }

  static boolean isAnyShared(List<Holding> holdings) {
    for (Holding held : holdings) {
      if (held.isShared()) {
        return true;
      }
    }
    return false;
  }
}
