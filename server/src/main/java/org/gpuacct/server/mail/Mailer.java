package org.gpuacct.server.mail;

import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.Transport;
import jakarta.mail.internet.MimeMessage;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.MailTable;

/** Sends the mails that wait in the store, until the SMTP server has taken each. */
public final class Mailer {
  private static final long POLL_MS = 1_000;
  private static final long RETRY_MS = 30_000;
  private static final String TIME_LIMIT_MS = "20000";

  private final Database database;
  private final MailSettings settings;
  private final Clocks clocks;
  private final Trouble trouble = new Trouble();

  public Mailer(Database database, MailSettings settings, Clocks clocks) {
    this.database = database;
    this.settings = settings;
    this.clocks = clocks;
  }

  public long turn() {
    for (MailTable.Row mail : database.read(tables -> tables.mails().waiting())) {
      try {
        send(mail);
      } catch (MessagingException e) {
        trouble.report(
            "mail cannot be sent, and will be tried again ("
                + Failure.reason(e)
                + "); check mail.smtp, mail.from and mail.admin");
        return RETRY_MS;
      }
      database.write(tables -> tables.mails().setSent(mail.id(), clocks.wallMs()));
      trouble.clear("mail can be sent again");
    }
    return POLL_MS;
  }

  private void send(MailTable.Row mail) throws MessagingException {
    Properties properties = new Properties();
    properties.setProperty("mail.smtp.host", settings.smtp().getHostString());
    properties.setProperty("mail.smtp.port", String.valueOf(settings.smtp().getPort()));
    for (String limit : List.of("connectiontimeout", "timeout", "writetimeout")) {
      properties.setProperty("mail.smtp." + limit, TIME_LIMIT_MS);
    }
    MimeMessage message = new MimeMessage(Session.getInstance(properties));
    message.setFrom(settings.from());
    message.setRecipients(Message.RecipientType.TO, settings.admin());
    message.setSubject("gpuacct: " + Log.printable(mail.subject()), "UTF-8");
    message.setHeader("Auto-Submitted", "auto-generated");
    message.setText(
        mail.text().lines().map(Log::printable).collect(Collectors.joining("\n", "", "\n")),
        "UTF-8");
    Transport.send(message);
  }
}
