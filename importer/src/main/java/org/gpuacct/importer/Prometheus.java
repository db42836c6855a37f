package org.gpuacct.importer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.QueryString;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Asks the HTTP API of Prometheus, or of a store that speaks it. */
public final class Prometheus implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final long MAX_ANSWER_BYTES = 32 << 20;

  /** What follows the address in a link from a browser. A host may have such a name too. */
  private static final Pattern PAGE =
      Pattern.compile("(?:(?<!:/)/(?:graph|query|api/v1)(?:[/?#].*)?|/+)$");

  /**
   * The answer would be past a limit, of the server's or of this side's. A smaller question may do.
   */
  static final class TooMuch extends Failure {
    private static final long serialVersionUID = 1;

    TooMuch(String message) {
      super(message);
    }
  }

  private final HttpClient client =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(10))
          .build();
  private final String address;
  private final @Nullable String authorization;

  /** Takes a token, or a user and a password with a colon between them. */
  public Prometheus(String url, @Nullable String secret) {
    address = PAGE.matcher(url.contains("://") ? url : "http://" + url).replaceFirst("");
    if (!address.matches(
        "https?://(\\[[\\p{XDigit}:]+]|[a-zA-Z\\d.-]+)(:\\d{1,5})?(/[\\w./~-]*)?")) {
      throw new Failure(
          "that is no address such as http://prometheus:9090; a password goes into --secret-file");
    }
    if (secret != null && !secret.matches("[ -~]+")) {
      throw new Failure("the secret must be one line: a token, or USER:PASSWORD");
    }
    authorization =
        secret == null
            ? null
            : secret.contains(":")
                ? "Basic " + Base64.getEncoder().encodeToString(secret.getBytes(UTF_8))
                : "Bearer " + secret;
  }

  /** The answer's {@code data}. */
  JsonNode ask(String path, QueryString parameters, Consumer<String> warn) {
    HttpResponse<byte[]> response = fetch(path + parameters.text());
    JsonNode answer;
    try {
      answer = JsonMapper.shared().readTree(response.body());
    } catch (JacksonException e) {
      answer = JsonMapper.shared().missingNode();
    }
    if (answer.path("status").asString("").equals("success")) {
      answer.path("warnings").forEach(warning -> warn.accept(warning.asString("")));
      return answer.path("data");
    }
    int status = response.statusCode();
    String said =
        address
            + " answers with status "
            + status
            + (answer.has("error")
                ? " (" + Units.shortened(answer.path("error").asString(""), 200) + ")"
                : "");
    if (status == 422 || status == 503 || status == 504) {
      throw new TooMuch(said);
    }
    throw new Failure(
        said
            + (status == 401 || status == 403
                ? "; give a token, or USER:PASSWORD, in --secret-file"
                : answer.has("error")
                    ? "; check --select"
                    : "; check that it is the address of Prometheus, with any prefix that it has"));
  }

  @Override
  public String toString() {
    return address;
  }

  @Override
  public void close() {
    client.shutdownNow();
  }

  private HttpResponse<byte[]> fetch(String path) {
    try {
      HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(address + "/api/v1/" + path));
      if (authorization != null) {
        request.header("Authorization", authorization);
      }
      return client
          .sendAsync(
              request.build(),
              HttpResponse.BodyHandlers.limiting(
                  HttpResponse.BodyHandlers.ofByteArray(), MAX_ANSWER_BYTES))
          .get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      throw new Failure(
          address
              + " gave no answer in "
              + PATIENCE.toMinutes()
              + " minutes; try again, which doubles nothing",
          e);
    } catch (ExecutionException | IllegalArgumentException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      if (Failure.reason(cause).contains("exceeds capacity")) {
        throw new TooMuch(
            address + " sends more than " + (MAX_ANSWER_BYTES >> 20) + " MiB at once");
      }
      throw new Failure(
          address
              + " cannot be reached ("
              + (cause instanceof ConnectException ? "no connection" : Failure.reason(cause))
              + "); check the address, and that it runs",
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failure("the import was interrupted", e);
    }
  }
}
