package org.gpuacct.gpus.nvidia;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.Reading;
import org.jspecify.annotations.Nullable;

/** The errors that the driver reports of one card. */
final class XidEvents {
  private static final long XID_EVENTS = 8;
  private static final long WHOLE_CARD = 0xFFFFFFFFL;

  /** In a storm, the rest wait for the next look. */
  private static final int MOST_PER_LOOK = 32;

  record Event(Reading.Xid xid, long instanceId) {
    boolean hits(long instance) {
      return instanceId == WHOLE_CARD || instanceId == instance;
    }
  }

  private final LibraryCalls nvml;
  private long set;
  private long device;
  private @Nullable String fault;

  XidEvents(LibraryCalls nvml) {
    this.nvml = nvml;
  }

  void register(long device) {
    this.device = device;
    set = nvml.ask("nvmlEventSetCreate", nvml.out) ? nvml.u64(0) : 0;
    fault =
        set != 0 && nvml.ask("nvmlDeviceRegisterEvents", device, XID_EVENTS, set)
            ? null
            : nvml.fault();
  }

  List<Event> take(Reading card) {
    if (fault != null) {
      card.miss(Feature.XID_EVENTS, fault);
      return List.of();
    }
    card.setFlag(Feature.XID_EVENTS, true);
    List<Event> events = new ArrayList<>();
    for (int i = 0; i < MOST_PER_LOOK && nvml.ask("nvmlEventSetWait_v2", set, nvml.out, 0); i++) {
      Event event = new Event(explain(nvml.u64(16)), nvml.u32(24));
      if (isOwn(nvml.u64(0), card.gpu().uuid())) {
        events.add(event);
      }
    }
    return events;
  }

  /** Unless the event names another card, whose own watch gets it too. */
  private boolean isOwn(long named, String uuid) {
    return named == 0
        || named == device
        || !nvml.ask("nvmlDeviceGetUUID", named, nvml.out, NvidiaCard.TEXT_BYTES)
        || !nvml.text(0).startsWith("GPU-")
        || nvml.text(0).equals(uuid);
  }

  private static Reading.Xid explain(long code) {
    String ofProgram =
        switch ((int) code) {
          case 13 -> "a kernel raised an exception";
          case 31 -> "a kernel used an address that it does not own";
          case 43 -> "the GPU stopped a program's work after an error";
          case 45 -> "the driver cleaned up after a program that was ended";
          case 68 -> "the video decoder raised an exception";
          case 109 -> "a program's work did not give way in time";
          default -> null;
        };
    return ofProgram != null
        ? new Reading.Xid(code, false, ofProgram + ", which is usually the program's doing")
        : new Reading.Xid(
            code,
            true,
            switch ((int) code) {
              case 48, 94, 95 -> "a memory error could not be corrected";
              case 63 -> "a bad part of the memory was set aside";
              case 64 -> "a bad part of the memory could not be set aside";
              case 74 -> "an NVLink failed";
              case 79 -> "the GPU has fallen off the bus";
              case 119, 120 -> "the GPU's firmware failed or timed out";
              default -> "the driver reported an error; NVIDIA's list of Xids tells more";
            });
  }
}
