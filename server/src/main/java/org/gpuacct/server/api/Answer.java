package org.gpuacct.server.api;

import java.io.Writer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a route may answer besides bytes, a line of text or an object. */
sealed interface Answer {
  /** A part of a list, and the address of the next, relative to its own. */
  record Page(List<?> items, @Nullable String next) implements Answer {}

  /** A CSV file that is written while it is sent. */
  record Download(String fileName, Consumer<Writer> content) implements Answer {}
}
