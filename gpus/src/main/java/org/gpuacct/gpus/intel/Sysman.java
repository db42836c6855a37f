package org.gpuacct.gpus.intel;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.VendorLibrary;

/** Level Zero's ways of listing things. */
final class Sysman {
  static final int LIST_OFFSET = 16;
  static final int LIST_BYTES = 24 << 10;

  /** The tile of a component that belongs to the whole card. */
  static final int CARD = -1;

  /** A kind of component, with its properties' struct. */
  enum Kind {
    ENGINE("zesDeviceEnumEngineGroups", "zesEngineGetProperties", 5, 20),
    MEMORY("zesDeviceEnumMemoryModules", "zesMemoryGetProperties", 11, 20),
    POWER("zesDeviceEnumPowerDomains", "zesPowerGetProperties", 13, 16),
    TEMPERATURE("zesDeviceEnumTemperatureSensors", "zesTemperatureGetProperties", 20, 20),
    FREQUENCY("zesDeviceEnumFrequencyDomains", "zesFrequencyGetProperties", 9, 20);

    private final String lister;
    private final String describer;
    private final int structType;

    /** Of a flag that it is on a tile, which the tile's number follows. */
    private final int tileOffset;

    Kind(String lister, String describer, int structType, int tileOffset) {
      this.lister = lister;
      this.describer = describer;
      this.structType = structType;
      this.tileOffset = tileOffset;
    }
  }

  /** Its type is the first of its properties, for the kinds that have one. */
  record Component(Kind kind, long handle, int tile, long type) {}

  final LibraryCalls calls;

  Sysman(VendorLibrary library) {
    calls = new LibraryCalls(library, LIST_OFFSET + LIST_BYTES);
  }

  /** Asks for the count, and then for that many. */
  List<Long> handles(String function, long... owner) {
    long[] arguments = Arrays.copyOf(owner, owner.length + 2);
    arguments[owner.length] = calls.struct(0, 4, 0);
    if (!calls.ask(function, arguments) || calls.u32(0) == 0) {
      return List.of();
    }
    long count = Math.min(calls.u32(0), LIST_BYTES / 8);
    calls.setU32(0, count);
    arguments[owner.length + 1] = calls.out + LIST_OFFSET;
    List<Long> handles = new ArrayList<>();
    for (long i = 0, n = calls.ask(function, arguments) ? Math.min(count, calls.u32(0)) : 0;
        i < n;
        i++) {
      handles.add(calls.u64(LIST_OFFSET + 8 * i));
    }
    return handles;
  }

  List<Component> components(long device) {
    List<Component> components = new ArrayList<>();
    for (Kind kind : Kind.values()) {
      for (long handle : handles(kind.lister, device)) {
        if (calls.ask(kind.describer, handle, calls.struct(0, 64, kind.structType))) {
          int tile = calls.flag(kind.tileOffset) ? (int) calls.u32(kind.tileOffset + 4L) : CARD;
          components.add(new Component(kind, handle, tile, calls.u32(16)));
        }
      }
    }
    return components;
  }
}
