package org.gpuacct.server.mail;

import java.util.stream.Collectors;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.server.store.MessageTable;

/** Takes messages out on one channel. */
public interface MessageSender {
  MessageSender OFF =
      new MessageSender() {
        @Override
        public boolean isEnabled() {
          return false;
        }

        @Override
        public void send(MessageTable.Delivery delivery) {
          throw new Failure("this channel is switched off");
        }
      };

  boolean isEnabled();

  /** Throws a {@link Failure} unless the message has been accepted. */
  void send(MessageTable.Delivery delivery);

  /** The same at every try, so that a receiver can drop a second copy. */
  static String id(MessageTable.Delivery delivery) {
    return "gpuacct." + delivery.addedMs() + "." + delivery.id();
  }

  static String subject(MessageTable.Delivery delivery) {
    return "gpuacct: " + Units.printable(delivery.message().subject());
  }

  /** Users' text can start no line of its own, and steer no terminal. */
  static String body(MessageTable.Delivery delivery) {
    return delivery
        .message()
        .text()
        .lines()
        .map(Units::printable)
        .collect(Collectors.joining("\n", "", "\n"));
  }
}
