package org.gpuacct.server.store;

import org.jdbi.v3.core.Handle;

/** The tables, within one transaction. */
public record Tables(
    AttemptTable attempts,
    AllocationTable allocations,
    ChunkTable chunks,
    SourceTable sources,
    OutboxTable outbox) {
  static Tables on(Handle handle) {
    return new Tables(
        new AttemptTable(handle),
        new AllocationTable(handle),
        new ChunkTable(handle),
        new SourceTable(handle),
        new OutboxTable(handle));
  }
}
