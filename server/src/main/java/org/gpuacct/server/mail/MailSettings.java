package org.gpuacct.server.mail;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.gpuacct.server.store.MessageTable;
import org.jspecify.annotations.Nullable;

/**
 * Where messages go.
 *
 * @param isEnabled false where the webhook alone is used
 * @param sendmail the program to use instead of SMTP
 * @param admin one address, or several with commas between them
 * @param domain that of users whose names are no addresses
 */
public record MailSettings(
    boolean isEnabled,
    InetSocketAddress smtp,
    Encryption encryption,
    @Nullable Login login,
    @Nullable Path sendmail,
    String from,
    String admin,
    String domain,
    @Nullable Webhook webhook) {

  /** How the connection to the SMTP server is protected. */
  public enum Encryption {
    NONE,
    STARTTLS,
    IMPLICIT_TLS
  }

  /** The secrets are in files of their own, since every user reads the configuration. */
  public record Login(String user, Path passwordFile) {}

  /** One of the two is set. */
  public record Webhook(@Nullable String url, @Nullable Path urlFile) {}

  /** The one on which a warning must have arrived. */
  public MessageTable.Channel mainChannel() {
    return isEnabled ? MessageTable.Channel.MAIL : MessageTable.Channel.WEBHOOK;
  }
}
