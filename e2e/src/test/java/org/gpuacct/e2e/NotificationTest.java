package org.gpuacct.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/**
 * A notice from a real server, to a real SMTP server that wants TLS and a login, and to a webhook.
 */
class NotificationTest {
  private static final String SMTP =
      """
      import asyncio, ssl, sys
      from aiosmtpd.handlers import Mailbox
      from aiosmtpd.smtp import SMTP, AuthResult
      tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
      tls.load_cert_chain("cert.pem", "key.pem")
      def check(server, session, envelope, mechanism, data):
          return AuthResult(success=(data.login, data.password) == (b"acct", b"s3cret"), handled=False)
      implicit = sys.argv[1] == "true"
      way = dict(auth_require_tls=False) if implicit else dict(tls_context=tls, require_starttls=True)
      async def main():
          session = lambda: SMTP(Mailbox("mail"), hostname="localhost", auth_required=True, authenticator=check, **way)
          server = await asyncio.get_running_loop().create_server(session, "127.0.0.1", 0, ssl=tls if implicit else None)
          print(server.sockets[0].getsockname()[1], flush=True)
          await server.serve_forever()
      asyncio.run(main())
      """;

  @TempDir Path folder;
  @AutoClose private Shell shell;
  private HttpServer webhook;

  @AfterEach
  void stopWebhook() {
    if (webhook != null) {
      webhook.stop(0);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("slow")
  void failedDeliveriesAreShownAndTriedAgain(boolean isImplicit) throws IOException {
    shell = new Shell(folder);
    Needs.programs("aiosmtpd", "openssl", "curl");
    shell
        .bash(
            "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem; echo wrong >password")
        .ok();
    Shell.Running smtp = shell.start(List.of("/usr/bin/python3", "-c", SMTP, "" + isImplicit));
    Shell.eventually(() -> assertThat(smtp.out()).endsWith("\n"));
    List<String> posts = new CopyOnWriteArrayList<>();
    AtomicInteger status = new AtomicInteger(503);
    webhook =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            0,
            "/",
            exchange -> {
              posts.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
              exchange.sendResponseHeaders(status.get(), -1);
              exchange.close();
            });
    webhook.start();
    Shell.write(
        folder.resolve("gpuacct.toml"),
        """
        server.listen = "127.0.0.1:0"
        webhook.url = "http://127.0.0.1:%d/secret"
        [mail]
        smtp = "localhost:%s"
        implicit_tls = %b
        user = "acct"
        password_file = "password"
        admin = ["a@example.org", "b@example.org"]
        """
            .formatted(webhook.getAddress().getPort(), smtp.out().strip(), isImplicit));
    shell.environment.put("SSL_CERT_FILE", "cert.pem");
    Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));

    shell
        .bash(
            "curl -sf --unix-socket server.sock --data-binary $'x\\r\\n.\\r\\nBcc: c@example.org' http://localhost/api/v1/no-gpu")
        .ok();
    Shell.eventually(
        () ->
            assertThat(shell.gpuacct("policy").ok())
                .contains("mail to the admin", "535", "status 503")
                .doesNotContain("secret"));
    Shell.write(folder.resolve("password"), "s3cret\r\n");
    status.set(204);
    Shell.eventually(
        () -> assertThat(shell.gpuacct("policy").ok()).doesNotContain("Not delivered"));

    assertThat(shell.bash("cat mail/new/*").ok())
        .containsOnlyOnce("Subject: gpuacct: A job of")
        .contains("X-RcptTo: a@example.org, b@example.org\n", "\n.\nBcc:");
    assertThat(posts).hasSizeGreaterThan(1).containsOnly(posts.getFirst());
    assertThat(JsonMapper.shared().readTree(posts.getFirst()).path("text").asString())
        .endsWith("got no GPU");
  }
}
