package org.gpuacct.server.mail;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.Tls;
import org.gpuacct.server.store.MessageTable;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Posts messages to the site's webhook, as JSON. */
public record WebhookSender(Supplier<MailSettings> source) implements MessageSender {
  private static final Duration TIME_LIMIT = Duration.ofSeconds(20);

  /**
   * What is posted.
   *
   * @param text the one field that chat services show. It holds nothing that a user has typed
   */
  record Post(String id, String event, @Nullable String user, String text, String body) {}

  @Override
  public boolean isEnabled() {
    return source.get().webhook() != null;
  }

  @Override
  public void send(MessageTable.Delivery delivery) {
    MessageTable.Message message = delivery.message();
    String user = message.userName();
    Post post =
        new Post(
            MessageSender.id(delivery),
            message.event(),
            user,
            "gpuacct" + (user == null ? "" : " to " + user) + ": " + message.subject(),
            MessageSender.body(delivery));
    HttpClient client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .sslContext(Tls.context(null))
            .build();
    try {
      HttpRequest request =
          request()
              .header("Content-Type", "application/json")
              .POST(
                  HttpRequest.BodyPublishers.ofByteArray(
                      JsonMapper.shared().writeValueAsBytes(post)))
              .build();
      int status =
          client
              .sendAsync(request, HttpResponse.BodyHandlers.discarding())
              .orTimeout(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS)
              .join()
              .statusCode();
      if (status / 100 != 2) {
        throw new Failure("the webhook answers with status " + status);
      }
    } catch (CompletionException e) {
      throw new Failure(
          "the webhook cannot be reached: " + Failure.reason(requireNonNullElse(e.getCause(), e)),
          e);
    } finally {
      client.shutdownNow();
    }
  }

  /** No message quotes the address, which is often the secret. */
  private HttpRequest.Builder request() {
    MailSettings.Webhook webhook = requireNonNull(source.get().webhook());
    try {
      return HttpRequest.newBuilder(
          URI.create(
              webhook.url() != null
                  ? webhook.url()
                  : TextInput.ofSmallFile(requireNonNull(webhook.urlFile()))));
    } catch (IllegalArgumentException e) {
      throw new Failure("the webhook's address is no http or https URL", e);
    }
  }
}
