package org.gpuacct.host;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;
import org.gpuacct.model.Failure;

/** MUNGE's credentials, by which a host that has the cluster's key says which user is calling. */
@SuppressWarnings("restricted")
public final class Munge {
  /**
   * A credential that was made for another service, such as the scheduler, is worth nothing here.
   */
  private static final String PAYLOAD = "gpuacct";

  private static final int NO_DAEMON = 6;
  private static final int EXPIRED = 15;
  private static final int REWOUND = 16;
  private static final Optional<SymbolLookup> LIBRARY = NativeCalls.library("libmunge.so.2");

  private Munge() {}

  public static String encode() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(ADDRESS);
      if (call(
              "munge_encode",
              result.address(),
              0,
              arena.allocateFrom(PAYLOAD).address(),
              PAYLOAD.length())
          != 0) {
        throw new Failure(
            "neither MUNGE nor a gpuacct agent runs on this host to say who you are; ask the admin to start one");
      }
      MemorySegment text = result.get(ADDRESS, 0);
      try {
        return text.reinterpret(Integer.MAX_VALUE).getString(0);
      } finally {
        NativeCalls.libc("free", text.address());
      }
    }
  }

  /** Returns the user's id. MUNGE takes each credential once. */
  public static long decode(String credential) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment payload = arena.allocate(ADDRESS);
      MemorySegment length = arena.allocate(JAVA_INT);
      MemorySegment uid = arena.allocate(JAVA_INT);
      int error =
          call(
              "munge_decode",
              arena.allocateFrom(credential).address(),
              0,
              payload.address(),
              length.address(),
              uid.address(),
              0);
      MemorySegment bytes = payload.get(ADDRESS, 0);
      boolean isOurs =
          error == 0
              && length.get(JAVA_INT, 0) == PAYLOAD.length()
              && PAYLOAD.equals(
                  new String(bytes.reinterpret(PAYLOAD.length()).toArray(JAVA_BYTE), US_ASCII));
      NativeCalls.libc("free", bytes.address());
      if (isOurs) {
        return Integer.toUnsignedLong(uid.get(JAVA_INT, 0));
      }
      throw new Failure(
          switch (error) {
            case NO_DAEMON ->
                "the server's host runs no MUNGE; ask the admin to start it there, or a gpuacct agent on your host";
            case EXPIRED, REWOUND ->
                "MUNGE finds your host's clock minutes away from the server's; ask the admin to set it right";
            default ->
                "the server does not accept this MUNGE credential; if its host has another key than yours, ask the admin to run a gpuacct agent on your host";
          });
    }
  }

  private static int call(String function, long... arguments) {
    return LIBRARY
        .map(library -> NativeCalls.call(library.findOrThrow(function), arguments))
        .orElse(NO_DAEMON);
  }
}
