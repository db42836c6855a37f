package org.gpuacct.server.mail;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.Transport;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeBodyPart;
import jakarta.mail.internet.MimeMessage;
import jakarta.mail.internet.MimeMultipart;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.Tls;
import org.gpuacct.server.store.MessageTable;
import org.jspecify.annotations.Nullable;

/** Sends mail, by SMTP or through the local sendmail. */
public record Mailer(Supplier<MailSettings> source) implements MessageSender {
  private static final int TIME_LIMIT_MS = 20_000;

  @Override
  public boolean isEnabled() {
    return source.get().isEnabled();
  }

  @Override
  public void send(MessageTable.Delivery delivery) {
    MailSettings settings = source.get();
    try {
      MimeMessage mail = new MimeMessage(Session.getInstance(properties(settings)));
      mail.setFrom(settings.from());
      mail.setRecipients(
          MimeMessage.RecipientType.TO, recipients(delivery.message().userName(), settings));
      mail.setSubject(MessageSender.subject(delivery), "UTF-8");
      mail.setHeader("Auto-Submitted", "auto-generated");
      setContent(mail, delivery);
      mail.saveChanges();
      mail.setHeader(
          "Message-ID", "<" + MessageSender.id(delivery) + "@" + settings.domain() + ">");
      if (settings.sendmail() != null) {
        pipe(mail, settings.sendmail());
      } else {
        transmit(mail, settings);
      }
    } catch (MessagingException | IOException e) {
      throw failure(e);
    }
  }

  /**
   * Signs in to the mail server, or looks for the program, and sends nothing. Returns which it was.
   */
  public String probe() {
    MailSettings settings = source.get();
    Path sendmail = settings.sendmail();
    if (sendmail != null) {
      if (!Files.isExecutable(sendmail)) {
        throw new Failure(sendmail + " is no program");
      }
      return sendmail.toString();
    }
    try (Transport _ = connect(Session.getInstance(properties(settings)), settings)) {
      return settings.smtp().getHostString() + ":" + settings.smtp().getPort();
    } catch (MessagingException e) {
      throw failure(e);
    }
  }

  private static Failure failure(Exception e) {
    return new Failure(
        Failure.reason(e).strip()
            + (e.getCause() == null ? "" : ": " + Failure.reason(e.getCause()).strip()),
        e);
  }

  /** A user's name makes one address or none, whatever is in it. */
  private static InternetAddress[] recipients(@Nullable String user, MailSettings settings)
      throws MessagingException {
    if (user == null) {
      return InternetAddress.parse(settings.admin());
    }
    if (!user.matches("\\w[\\w.+$-]*(@[\\w.-]+)?")) {
      throw new Failure("the user's name makes no mail address");
    }
    return new InternetAddress[] {
      new InternetAddress(user.contains("@") ? user : user + "@" + settings.domain())
    };
  }

  private static Properties properties(MailSettings settings) {
    Properties properties = new Properties();
    for (String limit : List.of("connectiontimeout", "timeout", "writetimeout")) {
      properties.setProperty("mail.smtp." + limit, String.valueOf(TIME_LIMIT_MS));
    }
    // A server that hangs up at the farewell has taken the mail all the same.
    properties.setProperty("mail.smtp.quitwait", "false");
    properties.setProperty("mail.smtp.auth", String.valueOf(settings.login() != null));
    if (settings.encryption() != MailSettings.Encryption.NONE) {
      properties.setProperty("mail.smtp.socketFactory.fallback", "false");
      for (String flag :
          settings.encryption() == MailSettings.Encryption.STARTTLS
              ? List.of("starttls.enable", "starttls.required", "ssl.checkserveridentity")
              : List.of("ssl.enable", "ssl.checkserveridentity")) {
        properties.setProperty("mail.smtp." + flag, "true");
      }
      properties.put("mail.smtp.ssl.socketFactory", Tls.context(null).getSocketFactory());
    }
    return properties;
  }

  private static void transmit(MimeMessage mail, MailSettings settings) throws MessagingException {
    try (Transport transport = connect(mail.getSession(), settings)) {
      transport.sendMessage(mail, mail.getAllRecipients());
    }
  }

  private static Transport connect(Session session, MailSettings settings)
      throws MessagingException {
    MailSettings.Login login = settings.login();
    Transport transport = session.getTransport("smtp");
    transport.connect(
        settings.smtp().getHostString(),
        settings.smtp().getPort(),
        login == null ? null : login.user(),
        login == null ? null : TextInput.ofSmallFile(login.passwordFile()));
    return transport;
  }

  private static void pipe(MimeMessage mail, Path sendmail) throws MessagingException, IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                sendmail.toString(),
                "-i",
                "-f",
                ((InternetAddress) mail.getFrom()[0]).getAddress(),
                "--"));
    Stream.of(mail.getAllRecipients())
        .forEach(to -> command.add(((InternetAddress) to).getAddress()));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    mail.writeTo(bytes);
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    // The limit also ends a write to a program that does not read.
    CompletableFuture<Process> exit =
        process
            .onExit()
            .orTimeout(TIME_LIMIT_MS, TimeUnit.MILLISECONDS)
            .exceptionally(_ -> process.destroyForcibly());
    try (OutputStream in = process.getOutputStream()) {
      in.write(bytes.toString(UTF_8).replace("\r\n", "\n").getBytes(UTF_8));
    }
    int status = exit.join().onExit().join().exitValue();
    if (status != 0) {
      throw new Failure(sendmail + " ended with status " + status);
    }
  }

  private static void setContent(MimeMessage mail, MessageTable.Delivery delivery)
      throws MessagingException {
    if (delivery.attachment() == null) {
      mail.setText(MessageSender.body(delivery), "UTF-8");
      return;
    }
    MimeBodyPart text = new MimeBodyPart();
    text.setText(MessageSender.body(delivery), "UTF-8");
    MimeBodyPart page = new MimeBodyPart();
    page.setText(delivery.attachment(), "UTF-8", "html");
    page.setFileName("gpu-report.html");
    mail.setContent(new MimeMultipart(text, page));
  }
}
