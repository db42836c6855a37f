package org.gpuacct.host;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Optional;

/**
 * Calls C functions whose arguments are all integers or pointers.
 *
 * <p>Every signature that is linked costs resident memory, so one serves for all: x86-64 and
 * AArch64 pass the first six such arguments in 64-bit registers, and a function ignores those that
 * it does not take.
 */
@SuppressWarnings("restricted")
public final class NativeCalls {
  private static final int ARGUMENTS = 6;
  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  private NativeCalls() {}

  public static int call(MemorySegment function, long... arguments) {
    long[] a = Arrays.copyOf(arguments, ARGUMENTS);
    try {
      return (int) CALL.invokeExact(function, a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  public static int libc(String function, long... arguments) {
    return call(Linker.nativeLinker().defaultLookup().findOrThrow(function), arguments);
  }

  /** Loads a library by the system's ordinary search, for the life of the process. */
  public static Optional<SymbolLookup> library(String name) {
    try {
      return Optional.of(SymbolLookup.libraryLookup(name, Arena.global()));
    } catch (IllegalArgumentException notFound) {
      return Optional.empty();
    }
  }
}
