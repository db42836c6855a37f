package org.gpuacct.gpus.nvidia;

import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.TrafficCounter;
import org.gpuacct.gpus.VendorLibrary;
import org.gpuacct.model.Metric;
import org.jspecify.annotations.Nullable;

/**
 * The traffic over all NVLinks of a card that has no GPM. Its PCIe counters wrap at 4 GiB, too soon
 * to be of use.
 */
final class NvLinks {
  private static final int SENT_KIB = 138;
  private static final int RECEIVED_KIB = 139;
  private static final int ALL_LINKS = -1;
  private static final int FIELD_BYTES = 40;
  private static final Feature OUT = Feature.reading(Metric.LINK_OUT_MIBPS);
  private static final Feature IN = Feature.reading(Metric.LINK_IN_MIBPS);

  private final LibraryCalls nvml;
  private final TrafficCounter sent = new TrafficCounter();
  private final TrafficCounter received = new TrafficCounter();

  NvLinks(LibraryCalls nvml) {
    this.nvml = nvml;
  }

  void read(Reading card, long device) {
    nvml.struct(0, FIELD_BYTES, SENT_KIB);
    nvml.setU32(4, ALL_LINKS);
    nvml.struct(FIELD_BYTES, FIELD_BYTES, RECEIVED_KIB);
    nvml.setU32(FIELD_BYTES + 4, ALL_LINKS);
    boolean isAnswered = nvml.ask("nvmlDeviceGetFieldValues", device, 2, nvml.out);
    card.addWindows(OUT, sent.advance(card.atMs(), isAnswered ? value(0) : null))
        .addWindows(IN, received.advance(card.atMs(), isAnswered ? value(FIELD_BYTES) : null));
  }

  private @Nullable Long value(long field) {
    return nvml.u32(field + 28) == VendorLibrary.SUCCESS ? nvml.u64(field + 32) : null;
  }
}
