package org.gpuacct.agent.ledger;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Portion;
import org.gpuacct.model.TimeRange;
import org.gpuacct.protocol.format.Codec;
import org.gpuacct.protocol.format.Codecs;
import org.gpuacct.schedulers.NodeScheduler;
import org.jspecify.annotations.Nullable;

/**
 * The GPUs that one attempt holds on one node.
 *
 * @param confirmed false while the scheduler is still to be asked about it
 */
record Holding(Attempt attempt, String node, long startMs, List<Slot> slots, boolean confirmed) {

  private static final Codec<NodeScheduler.Device> DEVICE =
      new Codec<>(
          3,
          (out, one) ->
              out.text(1, one.slot())
                  .list(2, Codecs.TEXT, one.names())
                  .record(3, Codecs.PORTION, one.portion()),
          in ->
              new NodeScheduler.Device(
                  in.text(1), in.list(2, Codecs.TEXT), in.record(3, Codecs.PORTION)));

  private static final Codec<Slot> SLOT =
      new Codec<>(
          4,
          (out, one) ->
              out.record(1, DEVICE, one.device())
                  .optional(2, Codecs.GPU, one.gpu())
                  .number(3, one.countsFromMs())
                  .number(4, one.lane())
                  .flag(5, one.isStandIn())
                  .optional(
                      6,
                      Codecs.AMENDMENTS,
                      one.amendments().equals(Amendments.NONE) ? null : one.amendments()),
          in ->
              new Slot(
                  in.record(1, DEVICE),
                  in.optional(2, Codecs.GPU),
                  in.number(3),
                  in.integer(4),
                  in.flag(5),
                  requireNonNullElse(in.optional(6, Codecs.AMENDMENTS), Amendments.NONE)));

  static final Codec<Holding> CODEC =
      new Codec<>(
          5,
          (out, one) ->
              out.record(1, Codecs.ATTEMPT, one.attempt())
                  .text(2, one.node())
                  .number(3, one.startMs())
                  .list(4, SLOT, one.slots())
                  .flag(5, one.confirmed()),
          in ->
              new Holding(
                  in.record(1, Codecs.ATTEMPT),
                  in.text(2),
                  in.number(3),
                  in.list(4, SLOT),
                  in.flag(5)));

  /**
   * One of them: the scheduler's word for it, and the GPU, once the driver has told.
   *
   * @param isStandIn whether that is just a free card, for a job that has no process on any
   */
  record Slot(
      NodeScheduler.Device device,
      @Nullable Gpu gpu,
      long countsFromMs,
      int lane,
      boolean isStandIn,
      Amendments amendments) {
    Slot(NodeScheduler.Device device, long startMs) {
      this(device, null, startMs, 0, false, Amendments.NONE);
    }

    boolean isSought() {
      return (gpu == null || isStandIn) && device.isAny();
    }

    /** Goes to another card or to none. One that stood in was unused up to a time. */
    Slot movedTo(@Nullable Gpu card, long fromMs, boolean standsIn, long unusedUntilMs) {
      if (card != null && isOn(card)) {
        return new Slot(device, gpu, countsFromMs, lane, standsIn, amendments);
      }
      TimeRange unused = new TimeRange(countsFromMs, isStandIn ? unusedUntilMs : countsFromMs);
      return new Slot(device, card, fromMs, 0, standsIn, amendments.moved(unused, fromMs));
    }

    Slot amended(UnaryOperator<Amendments> change) {
      return new Slot(device, gpu, countsFromMs, lane, isStandIn, change.apply(amendments));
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
      List<NodeScheduler.Device> devices,
      boolean confirmed) {
    List<Slot> slots = devices.stream().map(device -> new Slot(device, startMs)).toList();
    return new Holding(attempt, node, startMs, slots, confirmed);
  }

  boolean isOf(String otherNode, AttemptKey key) {
    return node.equals(otherNode) && attempt.key().agreesWith(key);
  }

  /** As the scheduler granted them, without the further slices of a card that it granted whole. */
  List<NodeScheduler.Device> devices() {
    return slots.stream()
        .map(Slot::device)
        .filter(device -> device.portion().counted() > 0)
        .toList();
  }

  List<String> slotNames() {
    return devices().stream().map(NodeScheduler.Device::slot).toList();
  }

  /** Whether the two cannot both be true at one time. */
  boolean collidesWith(Holding other) {
    return node.equals(other.node)
        && !isAway()
        && !other.isAway()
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

  boolean hasUnnamedDevice() {
    return count(slot -> slot.device().names().isEmpty()) > 0;
  }

  Holding unconfirmed() {
    return new Holding(attempt, node, startMs, slots, false);
  }

  boolean isAssigned() {
    return count(slot -> slot.device().isAny()) == 0;
  }

  long soughtCount() {
    return count(Slot::isSought);
  }

  /** Names the GPUs that it can. Takes what gives a shared one its lane. */
  Holding withGpus(KnownGpus knownGpus, ToIntFunction<Gpu> lanes) {
    List<Slot> identified = new ArrayList<>();
    for (Slot slot : slots) {
      NodeScheduler.Device device = slot.device();
      List<Gpu> found =
          slot.gpu() != null
              ? List.of()
              : device.names().stream()
                  .map(knownGpus::named)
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
                    : new NodeScheduler.Device(
                        device.slot() + "+" + i,
                        device.names(),
                        new Portion(portion.share(), 0, 0)),
                found.get(i),
                slot.countsFromMs(),
                portion.isShared() ? lanes.applyAsInt(found.get(i)) : 0,
                false,
                slot.amendments()));
      }
    }
    return new Holding(attempt, node, startMs, identified, confirmed);
  }

  /**
   * Puts a card into a slot that is still sought, if there is one: that in which it stands in, or
   * the first.
   */
  Holding withFound(Gpu gpu, long countsFromMs, long unusedUntilMs) {
    return slots.stream()
        .filter(slot -> slot.isOn(gpu))
        .findFirst()
        .or(() -> slots.stream().filter(Slot::isSought).findFirst())
        .filter(Slot::isSought)
        .map(slot -> with(slot, slot.movedTo(gpu, countsFromMs, false, unusedUntilMs)))
        .orElse(this);
  }

  Holding with(Slot old, Slot replacement) {
    return withSlots(slot -> slot.equals(old) ? replacement : slot);
  }

  Holding withSlots(UnaryOperator<Slot> change) {
    return new Holding(attempt, node, startMs, slots.stream().map(change).toList(), confirmed);
  }

  /** Takes over what was known of its slots, where the scheduler has now told of them anew. */
  Holding after(Holding before, long nowMs) {
    return withSlots(
        slot ->
            before.slots.stream()
                .filter(
                    old ->
                        old.device().slot().equals(slot.device().slot())
                            && old.amendments().revision() > slot.amendments().revision())
                .findFirst()
                .map(
                    old -> {
                      if (slot.device().isAny()) {
                        return old;
                      }
                      long fromMs = old.isStandIn() ? nowMs : old.countsFromMs();
                      return new Slot(
                          slot.device(),
                          slot.gpu(),
                          fromMs,
                          slot.lane(),
                          false,
                          old.movedTo(null, fromMs, false, nowMs).amendments());
                    })
                .orElse(slot));
  }

  /** Whether it is suspended, and has given its GPUs back meanwhile. */
  boolean isAway() {
    return count(slot -> slot.amendments().isAway()) > 0;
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
                    slot.device().portion().inLane(slot.lane()),
                    slot.amendments()))
        .toList();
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
