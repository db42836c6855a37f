package org.gpuacct.agent.ledger;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One listing of the scheduler's jobs, on a thread that lasts only as long as it does. */
final class AsyncListing {
  private final CompletableFuture<Reconciler.Listing> listing = new CompletableFuture<>();

  AsyncListing(Supplier<Reconciler.Listing> question, Runnable whenOver) {
    Thread.ofPlatform()
        .name("inquiry")
        .daemon()
        .start(
            () -> {
              try {
                listing.complete(question.get());
              } catch (RuntimeException | Error e) {
                listing.completeExceptionally(e);
              }
              whenOver.run();
            });
  }

  boolean isOver() {
    return listing.isDone();
  }

  /** Once it is over. Throws what the scheduler threw. */
  Reconciler.Listing answer() {
    if (listing.isCompletedExceptionally()
        && listing.exceptionNow() instanceof RuntimeException e) {
      throw e;
    }
    return listing.join();
  }
}
