package org.gpuacct.gpus.nvidia;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Native;

/**
 * The driver's library. Functions are named with their version suffix, as the header's macros do.
 */
final class Nvml {
  static final int SUCCESS = 0;
  static final int NOT_SUPPORTED = 3;

  private static final int FUNCTION_NOT_FOUND = 13;
  private static final String LIBRARY = "libnvidia-ml.so.1";

  private final SymbolLookup library;
  private final Map<String, Optional<MemorySegment>> functions = new ConcurrentHashMap<>();

  private Nvml(SymbolLookup library) {
    this.library = library;
  }

  static Nvml open() {
    Nvml nvml =
        new Nvml(
            Native.library(LIBRARY)
                .orElseThrow(
                    () ->
                        new Failure(
                            "no NVIDIA driver was found ("
                                + LIBRARY
                                + "); install it, or add its folder to LD_LIBRARY_PATH")));
    int status = nvml.call("nvmlInit_v2");
    if (status != SUCCESS) {
      throw new Failure(
          "the NVIDIA driver does not start ("
              + describe(status)
              + "); check that nvidia-smi works");
    }
    return nvml;
  }

  /** Returns the status. Old drivers lack some functions, which is a status like any other. */
  int call(String name, long... arguments) {
    Optional<MemorySegment> function = functions.computeIfAbsent(name, library::find);
    return function.isPresent() ? Native.call(function.get(), arguments) : FUNCTION_NOT_FOUND;
  }

  static String describe(int status) {
    return switch (status) {
      case NOT_SUPPORTED -> "not supported";
      case 4 -> "no permission";
      case 9 -> "its kernel module is not loaded";
      case 15 -> "the GPU has fallen off the bus";
      case 16 -> "the GPU needs a reset";
      case 18 -> "its library and its kernel module differ in version";
      default -> "NVML status " + status;
    };
  }
}
