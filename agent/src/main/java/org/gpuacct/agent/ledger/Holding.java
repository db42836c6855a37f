package org.gpuacct.agent.ledger;

import java.util.Collections;
import java.util.List;
import java.util.function.Function;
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
  record Slot(Scheduler.Device device, @Nullable Gpu gpu) {}

  boolean isOf(String otherNode, AttemptKey key) {
    return node.equals(otherNode) && attempt.key().agreesWith(key);
  }

  List<String> slotNames() {
    return slots.stream().map(slot -> slot.device().slot()).toList();
  }

  boolean sharesSlotWith(Holding other) {
    return node.equals(other.node) && !Collections.disjoint(slotNames(), other.slotNames());
  }

  Holding withGpus(Function<String, @Nullable Gpu> gpuWithFile) {
    List<Slot> identified =
        slots.stream()
            .map(
                slot ->
                    slot.gpu() != null || slot.device().file() == null
                        ? slot
                        : new Slot(slot.device(), gpuWithFile.apply(slot.device().file())))
            .toList();
    return new Holding(attempt, node, startMs, identified, confirmed);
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
              one.text(slot.device().slot()).optionalText(slot.device().file());
              Words.writeOptionalGpu(one, slot.gpu());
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
                    Words.readOptionalGpu(one))),
        in.flag());
  }
}
