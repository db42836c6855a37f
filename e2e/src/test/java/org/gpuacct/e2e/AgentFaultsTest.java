package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.HostName;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Chunk;
import org.gpuacct.protocol.format.Decoder;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real agent and server on a GPU that is always busy, which are killed and run out of disk. */
@Tag("slow")
class AgentFaultsTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;
  private FakeNvml driver;

  @BeforeEach
  void prepare() {
    shell = new Shell(folder);
    Shell.write(
        folder.resolve("gpuacct.toml"),
        "agent.interval = '1s'\nserver.listen = '127.0.0.1:0'\nmail.sendmail = 'sendmail'");
    Shell.write(folder.resolve("sendmail"), "#!/bin/sh\ncat >>" + folder + "/mails")
        .toFile()
        .setExecutable(true);
    driver = new FakeNvml(folder.resolve("driver")).plugIn(0);
    driver.load(0, 1_000, 1_000, 100);
    shell.environment.putAll(driver.environment());
  }

  private Shell.Running start(String part, String before) {
    Shell.Running running =
        shell.start(
            List.of(
                "unshare", "--mount", "bash", "-ec", before + "\nexec \"$0\" $1", Shell.GPUACCT),
            part.equals("agent") ? "agent --scheduler local" : part);
    Shell.eventually(() -> assertThat(running.err()).contains("is running"));
    return running;
  }

  /** Its data is on a file system of 8 MB, in its own namespace. */
  private Shell.Running startOnSmallDisk(String part) {
    return start(part, "mkdir " + part + "; mount -t tmpfs -o size=8m small " + part);
  }

  private Path inside(Shell.Running running, String file) {
    return Path.of("/proc/" + running.process().pid() + "/root" + folder.resolve(file));
  }

  /** Gives the GPU to a job from now on, so that the server hands its samples out. */
  private void beginJob() {
    long nowMs = Clocks.SYSTEM.wallMs();
    Attempt job = Feed.attempt("1", 0, "alice", null, 1);
    Gpu gpu = new Gpu(driver.uuid(0), "fake", 0, null);
    String node = HostName.get();
    new Feed(folder)
        .send(
            node,
            Batch.ofAllocations(
                List.of(
                    new Allocation(
                        job, node, "0", gpu, nowMs, nowMs, null, false, Portion.WHOLE))));
    awaitSamples();
  }

  private List<Sample> samples() {
    Decoder chunks =
        new Decoder(
            new ServerClient(new LocalEndpoint(folder.resolve("server.sock")))
                .call(
                    Route.get("samples"),
                    QueryString.NONE.with("record_id", 1).with("uuid", driver.uuid(0))));
    List<Sample> samples = new ArrayList<>();
    while (chunks.hasMore()) {
      samples.addAll(Chunk.decode(chunks.bytes()));
    }
    samples.sort(Comparator.comparingLong(Sample::startMs));
    return samples;
  }

  private void awaitSamples() {
    long nowMs = Clocks.SYSTEM.wallMs();
    Shell.eventually(
        () -> assertThat(samples()).anyMatch(one -> one.startMs() > nowMs && one.measuredMs() > 0));
  }

  /** Returns the time with no reading. No time has two, and the job's total is their sum. */
  private long unmeasuredMs(Shell.Running agent) {
    awaitSamples();
    agent.process().destroy();
    agent.finish();
    List<Sample> samples = samples();
    for (int i = 1; i < samples.size(); i++) {
      assertThat(samples.get(i).startMs()).isGreaterThanOrEqualTo(samples.get(i - 1).endMs());
    }
    Usage sum = Usage.of(samples);
    assertThat(sum.utilizationPct()).isEqualTo(100);
    assertThat(
            shell
                .gpuacct("job", "1", "--format", "json")
                .json()
                .path("busy_gpu_seconds")
                .asDouble())
        .isEqualTo(sum.measuredMs() / 1e3);
    return samples.getLast().endMs() - samples.getFirst().startMs() - sum.measuredMs();
  }

  @Test
  void killsAtRandomPointsCountNothingTwice() {
    Needs.root();
    Shell.Running server = start("server", "");
    Shell.Running agent = start("agent", "");
    beginJob();
    Random random = new Random(1);
    int kills = Integer.getInteger("kills", 4);
    for (int kill = 0; kill < kills; kill++) {
      // The point of the kill, which waits for nothing.
      LockSupport.parkNanos(random.nextLong(1_000_000_000));
      if (kill % 4 == 1) {
        server.process().destroyForcibly().onExit().join();
        server = start("server", "");
      } else {
        agent.process().destroyForcibly().onExit().join();
        agent = start("agent", "");
      }
      awaitSamples();
    }
    assertThat(unmeasuredMs(agent)).isLessThan(200);

    agent = start("agent", "");
    for (int kill = 0; kill < kills / 4; kill++) {
      awaitSamples();
      LockSupport.parkNanos(random.nextLong(1_000_000_000));
      assertThat(agent.process().children().filter(ProcessHandle::destroyForcibly).toList())
          .isNotEmpty();
    }
    long _ = unmeasuredMs(agent);
  }

  @Test
  void fullDisksOnBothSidesLoseNothing() throws IOException {
    Needs.root();
    Shell.Running server = startOnSmallDisk("server");
    Shell.Running agent = startOnSmallDisk("agent");
    beginJob();
    List<Path> fillers = List.of(inside(server, "server/filler"), inside(agent, "agent/filler"));
    for (Path filler : fillers) {
      assertThatThrownBy(() -> Files.write(filler, new byte[8 << 20]))
          .hasMessageContaining("No space");
    }
    Shell.eventually(() -> assertThat(server.err()).contains("disk is full"));
    Shell.eventually(() -> assertThat(agent.err()).contains("the spool in", "cannot be written"));
    assertThat(shell.gpuacct("job", "1").ok()).as("queries go on").contains("100.0%");
    for (Path filler : fillers) {
      Files.delete(filler);
    }
    assertThat(unmeasuredMs(agent)).isLessThan(200);
  }

  @Test
  void aDiskThatFillsUpIsToldOfAndTheServerGoesOnOnceThereIsRoom() throws IOException {
    Needs.root();
    Shell.Running server = start("server", "mkdir server; mount -t tmpfs -o size=64m small server");
    Path filler = Files.write(inside(server, "server/filler"), new byte[56 << 20]);
    Supplier<String> health =
        () -> shell.bash("curl -si --unix-socket server.sock http://localhost/api/v1/health").ok();
    assertThat(health.get()).contains(" 200 ");
    Feed feed = new Feed(folder);
    long toMs = Clocks.SYSTEM.wallMs();
    Random random = new Random(1);
    AtomicInteger nodes = new AtomicInteger();
    Runnable ship =
        () ->
            feed.samples(
                "g" + nodes.getAndIncrement(),
                8,
                toMs - 6 * Feed.HOUR_MS,
                toMs,
                (_, _) -> random.nextInt(1_000));
    while (filler.toFile().getUsableSpace() > 5 << 20) {
      ship.run();
    }
    Shell.eventually(
        () -> assertThat(shell.bash("cat mails").out()).contains("disk is nearly full"));

    assertThatThrownBy(() -> IntStream.range(0, 1_000).forEach(_ -> ship.run()))
        .hasMessageContaining("disk");
    String disk = "the disk of " + folder.resolve("server");
    assertThat(health.get()).contains(" 503 ", disk);
    assertThat(Shell.check(shell.gpuacct("doctor", "--format", "json"), "server"))
        .contains("failed", disk);
    Shell.eventually(
        () ->
            assertThat(shell.bash("cat mails").out())
                .containsOnlyOnce("Subject: gpuacct: The server's disk is full"));

    Files.delete(filler);
    ship.run();
    assertThat(health.get()).contains(" 200 ");
  }

  @Test
  void aMoveByABackupOfTheRunningServerLosesNothing() {
    Needs.root();
    Shell.Running server = start("server", "");
    Shell.Running agent = start("agent", "");
    beginJob();
    shell.gpuacct("backup", "all.bak").ok();
    awaitSamples();
    awaitSamples();
    server.process().destroy();
    server.finish();

    assertThat(shell.bash("mv server old && \"$0\" backup --restore all.bak").err())
        .contains("the backup ends at 20", "since then are missing");
    start("server", "");
    Shell.eventually(() -> assertThat(folder.resolve("agent/spool/sent/restore")).exists());
    assertThat(unmeasuredMs(agent)).isLessThan(200);
  }

  @Test
  void anAgentThatIsStoppedShipsItsSpoolFirst() {
    Needs.root();
    Shell.Running server = start("server", "");
    Shell.Running agent = startOnSmallDisk("agent");
    beginJob();
    server.process().destroy();
    server.finish();
    Shell.eventually(() -> assertThat(agent.err()).contains("held up"));
    long spooledMs = Clocks.SYSTEM.wallMs();
    Path spool = inside(agent, "agent/spool");
    Shell.eventually(
        () ->
            assertThat(Disk.list(spool))
                .anyMatch(file -> file.toFile().lastModified() > spooledMs + 2_000));
    shell.bash("kill -STOP " + agent.process().pid()).ok();
    start("server", "");
    shell.bash("kill -TERM %1$d; kill -CONT %1$d".formatted(agent.process().pid())).ok();
    assertThat(agent.finish().status()).isZero();
    assertThat(samples().getLast().endMs()).isGreaterThan(spooledMs);
  }
}
