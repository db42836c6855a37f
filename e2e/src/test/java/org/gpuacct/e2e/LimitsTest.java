package org.gpuacct.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Batch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A server with a small heap, which goes on serving while it is asked too much. */
@Tag("slow")
class LimitsTest {
  @TempDir Path folder;
  private final List<SocketChannel> stalled = new ArrayList<>();

  @AfterEach
  void hangUp() throws IOException {
    for (SocketChannel channel : stalled) {
      channel.close();
    }
  }

  /** Each sends its head, and never its body. */
  private void stall(int count, Route route, int bodyBytes) throws IOException {
    for (int i = 0; i < count; i++) {
      stalled.add(SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("server.sock"))));
      stalled
          .getLast()
          .write(
              UTF_8.encode(
                  route.method()
                      + " "
                      + route.path()
                      + " HTTP/1.1\r\nHost: h\r\nContent-Length: "
                      + bodyBytes
                      + "\r\n\r\n"));
    }
  }

  private static void assertRefused(int status, Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOfSatisfying(
            HttpRefusal.class, refusal -> assertThat(refusal.status()).isEqualTo(status));
  }

  @Test
  void stalledOversizedAndMalformedRequestsKeepNoNodeAndNoOtherUserOut() throws IOException {
    Needs.root();
    Disk.setRights(folder, "rwxr-xr-x");
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    try (Shell shell = new Shell(folder)) {
      shell.environment.put("GPUACCT_SERVER_JVM", "-Xmx96m -XX:TieredStopAtLevel=1");
      Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
      Shell.eventually(() -> assertThat(server.err()).contains("is running"));
      ServerClient client = new ServerClient(new LocalEndpoint(folder.resolve("server.sock")));
      Feed feed = new Feed(folder);
      long nowMs = Clocks.SYSTEM.wallMs();

      Batch.Series dense =
          new Batch.Series(
              Feed.gpu("g1", 0),
              LongStream.range(0, 10_000).mapToObj(ms -> Sample.over(ms, ms + 1).build()).toList());
      assertRefused(
          HttpRefusal.BAD_REQUEST,
          () -> feed.send("g1", Batch.ofSamples(Collections.nCopies(500, dense), List.of())));
      assertRefused(
          HttpRefusal.BAD_REQUEST, () -> client.send(Route.post("ingest/batches"), new byte[100]));
      stall(300, Route.get("health"), 100);
      stall(150, Route.post("no-gpu"), 100);
      stall(150, Route.post("ingest/batches"), 1 << 20);

      feed.job(
          new JobFacts(
              Feed.attempt("1", 0, "daemon", null, 1),
              "train",
              JobState.RUNNING,
              nowMs - 20_000,
              null),
          List.of("g1"),
          0);
      feed.samples("g1", 1, nowMs - 20_000, nowMs, (_, _) -> 500);
      assertThat(shell.bash("setpriv --reuid daemon --regid 1 --clear-groups \"$0\" job 1").ok())
          .contains("50.0%");
      assertRefused(HttpRefusal.TOO_MANY, () -> client.call(Route.get("jobs"), QueryString.NONE));
      assertRefused(
          HttpRefusal.TOO_MANY, () -> client.send(Route.post("ingest/batches"), new byte[2 << 20]));
      hangUp();
      Shell.eventually(() -> shell.gpuacct("jobs").ok());

      stall(1, Route.post("ingest/batches"), 100);
      assertThat(new String(Channels.newInputStream(stalled.getLast()).readNBytes(12), UTF_8))
          .isEqualTo("HTTP/1.1 408");
      for (int i = 0; i < 4_000; i++) {
        stalled.add(SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("server.sock"))));
      }
      shell.gpuacct("jobs").ok();
      assertThat(stalled.get(601).read(ByteBuffer.allocate(1)))
          .as("a silent one has made room")
          .isNegative();
      assertThat(server.err()).doesNotContain("OutOfMemory");
    }
  }

  @Test
  void downloadsThatNobodyReadsAreFewAndHoldUpNoOtherRequest() throws IOException {
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    try (Shell shell = new Shell(folder)) {
      Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
      Shell.eventually(() -> assertThat(server.err()).contains("is running"));
      Feed feed = new Feed(folder);
      long nowMs = Clocks.SYSTEM.wallMs();
      long startMs = nowMs - 48 * Feed.HOUR_MS;
      feed.job(
          new JobFacts(
              Feed.attempt("1", 0, "alice", null, 1), "train", JobState.RUNNING, startMs, null),
          List.of("g1"),
          0);
      for (long ms = startMs; ms < nowMs; ms += 12 * Feed.HOUR_MS) {
        feed.samples("g1", 1, ms, ms + 12 * Feed.HOUR_MS, (_, _) -> 500);
      }

      for (int i = 0; i < 3; i++) {
        assertThat(beginDownload()).isEqualTo("HTTP/1.1 200");
      }

      assertThat(beginDownload()).isEqualTo("HTTP/1.1 429");
      shell.gpuacct("jobs").ok();
      hangUp();
      Shell.eventually(() -> assertThat(beginDownload()).isEqualTo("HTTP/1.1 200"));
    }
  }

  private String beginDownload() throws IOException {
    stalled.add(SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("server.sock"))));
    stalled
        .getLast()
        .write(
            UTF_8.encode(
                "GET "
                    + Route.get("samples.csv").path()
                    + "?record_id=1 HTTP/1.1\r\nHost: h\r\n\r\n"));
    return new String(Channels.newInputStream(stalled.getLast()).readNBytes(12), UTF_8);
  }
}
