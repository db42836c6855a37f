package org.gpuacct.server.mail;

import java.util.Optional;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Failure;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.MessageTable;

/** Delivers one channel's messages from the store. One that fails holds up no other. */
public final class MessageDispatcher {
  private static final long POLL_MS = 1_000;
  private static final long SHORTEST_RETRY_MS = 5_000;
  private static final long LONGEST_RETRY_MS = 15 * 60_000;
  private static final long GIVE_UP_MS = 7 * 24 * 3_600_000L;

  private final Database database;
  private final MessageTable.Channel channel;
  private final MessageSender sender;
  private final Clocks clocks;
  private final LastingFault trouble = new LastingFault();

  public MessageDispatcher(
      Database database, MessageTable.Channel channel, MessageSender sender, Clocks clocks) {
    this.database = database;
    this.channel = channel;
    this.sender = sender;
    this.clocks = clocks;
  }

  public long turn() {
    if (database.isFull()) {
      return POLL_MS; // What is sent could not be noted, and would go out again and again.
    }
    Optional<MessageTable.Delivery> due =
        database.read(tables -> tables.messages().due(channel, clocks.wallMs()));
    if (due.isPresent() && sender.isEnabled()) {
      deliver(due.get());
    } else if (due.isPresent()) {
      database.write(tables -> tables.messages().dropUnsent(channel));
    }
    return due.isEmpty() ? POLL_MS : 0;
  }

  private void deliver(MessageTable.Delivery delivery) {
    String name = channel == MessageTable.Channel.MAIL ? "mail" : "the webhook's messages";
    try {
      sender.send(delivery);
      database.write(tables -> tables.messages().setSent(delivery));
      trouble.clear(name + " can be sent again");
    } catch (Failure e) {
      trouble.report(
          name
              + " cannot be sent, and will be tried again ("
              + Failure.reason(e)
              + "); `gpuacct policy` lists what waits");
      long nowMs = clocks.wallMs();
      long ageMs = nowMs - delivery.addedMs();
      Long dueMs =
          ageMs > GIVE_UP_MS
              ? null
              : nowMs + Math.clamp(ageMs / 4, SHORTEST_RETRY_MS, LONGEST_RETRY_MS);
      database.write(tables -> tables.messages().setFailed(delivery, Failure.reason(e), dueMs));
    }
  }
}
