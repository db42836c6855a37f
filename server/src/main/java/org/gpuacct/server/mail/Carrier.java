package org.gpuacct.server.mail;

import java.util.stream.Collectors;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Log;
import org.gpuacct.server.store.MessageTable;

/** Takes messages out on one channel. */
public interface Carrier {
  boolean isEnabled();

  /** Throws a {@link Failure} unless the message has been accepted. */
  void send(MessageTable.Delivery delivery);

  /** The same at every try, so that a receiver can drop a second copy. */
  static String id(MessageTable.Delivery delivery) {
    return "gpuacct." + delivery.addedMs() + "." + delivery.id();
  }

  /** Users' text can start no line of its own, and steer no terminal. */
  static String body(MessageTable.Delivery delivery) {
    return delivery
        .message()
        .text()
        .lines()
        .map(Log::printable)
        .collect(Collectors.joining("\n", "", "\n"));
  }
}
