package org.gpuacct.gpus.intel;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.GpuUnavailable;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.gpus.VendorLibrary;
import org.gpuacct.gpus.Visibility;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.NativeCalls;
import org.gpuacct.host.Programs;

/** Intel's cards. */
public final class Intel implements Vendor {
  static final String NAME = "Intel";

  private static final String LIBRARY = "libze_loader.so.1";
  private static final int GPUS_ONLY = 1;

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public List<GpuReader> open(Clocks clocks) {
    // The probe is to see each card whole, whatever its caller's environment says.
    setVariable("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE");
    NativeCalls.libc("unsetenv", text(LevelZeroVisibility.VARIABLE));
    VendorLibrary library =
        VendorLibrary.load(LIBRARY, Intel::describe)
            .orElseThrow(() -> new GpuUnavailable("no Intel driver (" + LIBRARY + ")"));
    Sysman sysman = new Sysman(library);
    List<Long> devices = sysman.calls.ask("zesInit", 0) ? devices(sysman, "zes") : List.of();
    if (devices.isEmpty()) {
      // Older loaders and drivers have Sysman only as a part of the core.
      setVariable("ZES_ENABLE_SYSMAN", "1");
      devices = sysman.calls.ask("zeInit", GPUS_ONLY) ? devices(sysman, "ze") : List.of();
    }
    if (devices.isEmpty()) {
      throw new GpuUnavailable("no Intel GPU that Level Zero can open");
    }
    List<GpuReader> cards = new ArrayList<>();
    for (long device : devices) {
      cards.add(new IntelCard(new Sysman(library), device, cards.size(), clocks));
    }
    return cards;
  }

  @Override
  public Visibility visibility() {
    return new LevelZeroVisibility();
  }

  /** Its columns go by their headings, since a release may leave one out. */
  @Override
  public List<ToolReading> askTool() {
    List<List<String>> rows =
        Programs.SYSTEM
            .run(List.of("xpu-smi", "dump", "-d", "-1", "-m", "0,1,3,18", "-n", "1"), _ -> {})
            .outOrFail()
            .lines()
            .map(line -> List.of(line.strip().split("\\s*,\\s*", -1)))
            .dropWhile(cells -> !cells.contains("DeviceId"))
            .toList();
    return rows.stream()
        .skip(1)
        .filter(row -> row.size() == rows.getFirst().size())
        .map(
            row -> {
              UnaryOperator<String> cell =
                  heading ->
                      IntStream.range(0, row.size())
                          .filter(i -> rows.getFirst().get(i).matches(heading))
                          .mapToObj(row::get)
                          .findFirst()
                          .orElse("");
              return new ToolReading(
                  "xpu-smi",
                  IntelCard.toolsName(cell.apply("DeviceId")),
                  ToolReading.figure(cell.apply("GPU Utilization.*|Average % utilization.*"), 1),
                  ToolReading.figure(cell.apply("GPU Memory Used.*"), 1 << 20),
                  ToolReading.figure(cell.apply("GPU Power.*"), 1),
                  ToolReading.figure(cell.apply("GPU Core Temperature.*"), 1));
            })
        .toList();
  }

  private static List<Long> devices(Sysman sysman, String prefix) {
    return sysman.handles(prefix + "DriverGet").stream()
        .flatMap(driver -> sysman.handles(prefix + "DeviceGet", driver).stream())
        .toList();
  }

  private static void setVariable(String name, String value) {
    NativeCalls.libc("setenv", text(name), text(value), 1);
  }

  private static long text(String text) {
    return Arena.global().allocateFrom(text).address();
  }

  private static String describe(int status) {
    return switch (status) {
      case 0x70000001 -> "the GPU is lost";
      case 0x70010000 -> "no permission";
      case 0x78000001 -> "the driver has not started";
      case 0x78000003 -> "not supported";
      default -> "Level Zero status 0x" + Integer.toHexString(status);
    };
  }
}
