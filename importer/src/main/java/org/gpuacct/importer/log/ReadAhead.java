package org.gpuacct.importer.log;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** Has another thread read, unpack and split a log while its earlier lines are used. */
final class ReadAhead implements Iterator<LogLine> {
  private static final int BATCH_LINES = 2_048;

  private final Supplier<@Nullable LogLine> source;
  private @Nullable CompletableFuture<List<LogLine>> ahead;
  private Iterator<LogLine> batch;

  ReadAhead(Supplier<@Nullable LogLine> source) {
    this.source = source;
    batch = begin(read());
  }

  @Override
  public boolean hasNext() {
    if (!batch.hasNext() && ahead != null) {
      try {
        batch = begin(ahead.join());
      } catch (CompletionException e) {
        throw e.getCause() instanceof Failure failure ? failure : e;
      }
    }
    return batch.hasNext();
  }

  @Override
  public LogLine next() {
    return batch.next();
  }

  private Iterator<LogLine> begin(List<LogLine> lines) {
    ahead = lines.size() < BATCH_LINES ? null : CompletableFuture.supplyAsync(this::read);
    return lines.iterator();
  }

  private List<LogLine> read() {
    List<LogLine> lines = new ArrayList<>(BATCH_LINES);
    for (LogLine line; lines.size() < BATCH_LINES && (line = source.get()) != null; ) {
      lines.add(line);
    }
    return lines;
  }
}
