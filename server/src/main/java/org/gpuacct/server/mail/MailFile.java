package org.gpuacct.server.mail;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.server.store.MessageTable;

/** Appends each mail to a file, without its attachment, in place of sending it. */
public record MailFile(Path file) implements MessageSender {
  @Override
  public boolean isEnabled() {
    return true;
  }

  @Override
  public void send(MessageTable.Delivery delivery) {
    String text =
        "To: %s\nSubject: %s\n\n%s\n\n"
            .formatted(
                Units.printable(requireNonNullElse(delivery.message().userName(), "the admins")),
                MessageSender.subject(delivery),
                MessageSender.body(delivery));
    try {
      Files.writeString(file, text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new Failure(Failure.reason(e), e);
    }
  }
}
