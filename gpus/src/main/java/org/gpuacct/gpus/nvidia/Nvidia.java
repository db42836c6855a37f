package org.gpuacct.gpus.nvidia;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.GpuUnavailable;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.gpus.VendorLibrary;
import org.gpuacct.gpus.Visibility;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Failure;

/**
 * NVIDIA's cards, through NVML. Its functions are named with their version suffix, as the header's
 * macros do.
 */
public final class Nvidia implements Vendor {
  public static final String EXPORTER_VARIABLE = "GPUACCT_DCGM_EXPORTER";

  static final String NAME = "NVIDIA";
  static final int NO_PERMISSION = 4;
  static final int NOT_FOUND = 6;

  private static final String LIBRARY = "libnvidia-ml.so.1";

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public List<GpuReader> open(Clocks clocks) {
    VendorLibrary nvml =
        VendorLibrary.load(LIBRARY, Nvidia::describe)
            .orElseThrow(() -> new GpuUnavailable("no NVIDIA driver (" + LIBRARY + ")"));
    LibraryCalls calls = new LibraryCalls(nvml, 8);
    if (!calls.ask("nvmlInit_v2")) {
      throw new Failure(
          "the NVIDIA driver does not start (" + calls.fault() + "); check that nvidia-smi works");
    }
    if (!calls.ask("nvmlDeviceGetCount_v2", calls.out) || calls.u32(0) == 0) {
      throw new Failure("the NVIDIA driver sees no GPU; check that nvidia-smi lists one");
    }
    String url = System.getenv(EXPORTER_VARIABLE);
    DcgmExporter exporter = url == null ? null : new DcgmExporter(url, clocks);
    List<GpuReader> cards = new ArrayList<>();
    for (int index = 0; index < calls.u32(0); index++) {
      cards.add(new NvidiaCard(nvml, index, exporter, clocks));
    }
    return cards;
  }

  @Override
  public Visibility visibility() {
    return new CudaVisibility();
  }

  @Override
  public List<ToolReading> askTool() {
    return Programs.SYSTEM
        .run(
            List.of(
                "nvidia-smi",
                "--query-gpu=uuid,utilization.gpu,memory.used,power.draw,temperature.gpu",
                "--format=csv,noheader,nounits"),
            _ -> {})
        .outOrFail()
        .lines()
        .map(line -> line.split(",", -1))
        .filter(cells -> cells.length == 5)
        .map(
            cells ->
                new ToolReading(
                    "nvidia-smi",
                    cells[0].strip(),
                    ToolReading.figure(cells[1], 1),
                    ToolReading.figure(cells[2], 1 << 20),
                    ToolReading.figure(cells[3], 1),
                    ToolReading.figure(cells[4], 1)))
        .toList();
  }

  private static String describe(int status) {
    return switch (status) {
      case 3 -> "not supported";
      case NO_PERMISSION -> "no permission";
      case 9 -> "its kernel module is not loaded";
      case 10 -> "the driver timed out";
      case 13 -> "the driver is too old for it";
      case 15 -> "the GPU has fallen off the bus";
      case 16 -> "the GPU needs a reset";
      case 18 -> "its library and its kernel module differ in version";
      default -> "NVML status " + status;
    };
  }
}
