package org.gpuacct.gpus;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import org.gpuacct.host.NativeCalls;

/** A vendor's library, whose functions return a status. */
public final class VendorLibrary {
  public static final int SUCCESS = 0;

  /** The status of a function that an old driver lacks. */
  private static final int NO_FUNCTION = -1;

  private final SymbolLookup symbols;
  private final IntFunction<String> describer;
  private final Map<String, Optional<MemorySegment>> functions = new ConcurrentHashMap<>();

  private VendorLibrary(SymbolLookup symbols, IntFunction<String> describer) {
    this.symbols = symbols;
    this.describer = describer;
  }

  /** Takes what words a status. */
  public static Optional<VendorLibrary> load(String name, IntFunction<String> describer) {
    return NativeCalls.library(name).map(symbols -> new VendorLibrary(symbols, describer));
  }

  public int call(String name, long... arguments) {
    Optional<MemorySegment> function = functions.get(name);
    if (function == null) {
      function = symbols.find(name);
      functions.put(name, function);
    }
    return function.isPresent() ? NativeCalls.call(function.get(), arguments) : NO_FUNCTION;
  }

  public String describe(int status) {
    return status == NO_FUNCTION ? "the driver is too old for it" : describer.apply(status);
  }
}
