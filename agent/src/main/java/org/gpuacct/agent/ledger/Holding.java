package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.gpuacct.agent.sampler.Cards;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Gpu;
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

  /** One of them: the scheduler's word for it, and the card, once the driver has told. */
  record Slot(Scheduler.Device device, @Nullable Gpu gpu, long countsFromMs) {
    boolean isSought() {
      return gpu == null && Scheduler.Device.ANY.equals(device.name());
    }
  }

  boolean isOf(String otherNode, AttemptKey key) {
    return node.equals(otherNode) && attempt.key().agreesWith(key);
  }

  List<String> slotNames() {
    return slots.stream().map(slot -> slot.device().slot()).toList();
  }

  boolean sharesSlotWith(Holding other) {
    return node.equals(other.node) && !Collections.disjoint(slotNames(), other.slotNames());
  }

  boolean has(Gpu gpu) {
    return slots.stream()
        .anyMatch(slot -> slot.gpu() != null && slot.gpu().uuid().equals(gpu.uuid()));
  }

  boolean isJob(@Nullable String id) {
    return attempt.label().equals(id) || attempt.key().rawId().equals(id);
  }

  boolean hasUnknownGpu() {
    return slots.stream().anyMatch(slot -> slot.gpu() == null);
  }

  boolean isAssigned() {
    return slots.stream().noneMatch(slot -> Scheduler.Device.ANY.equals(slot.device().name()));
  }

  long soughtCount() {
    return slots.stream().filter(Slot::isSought).count();
  }

  Holding withGpus(Cards cards) {
    List<Slot> identified =
        slots.stream()
            .map(
                slot ->
                    slot.gpu() != null || slot.device().name() == null
                        ? slot
                        : new Slot(
                            slot.device(), cards.named(slot.device().name()), slot.countsFromMs()))
            .toList();
    return new Holding(attempt, node, startMs, identified, confirmed);
  }

  /** Puts a card into the first slot that is still sought, if there is one. */
  Holding withFound(Gpu gpu, long countsFromMs) {
    List<Slot> filled = new ArrayList<>(slots);
    slots.stream()
        .filter(slot -> slot.isSought() && !has(gpu))
        .findFirst()
        .ifPresent(
            slot -> filled.set(slots.indexOf(slot), new Slot(slot.device(), gpu, countsFromMs)));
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
                    endObserved))
        .toList();
  }

  static void write(Encoder out, Holding holding) {
    Words.writeAttempt(out, holding.attempt);
    out.text(holding.node)
        .number(holding.startMs)
        .list(
            holding.slots,
            (one, slot) -> {
              one.text(slot.device().slot()).optionalText(slot.device().name());
              Words.writeOptionalGpu(one, slot.gpu());
              one.number(slot.countsFromMs());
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
                    new Scheduler.Device(one.text(), one.optionalText()),
                    Words.readOptionalGpu(one),
                    one.number())),
        in.flag());
  }
}
