package org.gpuacct.gpus.probe;

import java.io.DataInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.NativeCalls;

/** The probe: it reads the GPUs for each request on its input, and ends when its parent does. */
public final class ProbeMain {
  /** Starts the answers. The JVM may have printed before it. */
  static final int GREETING = 0;

  private static final long ROUND_LIMIT_MS = 400;

  /** On a busy host a healthy card can take seconds, and a command would leave it out. */
  private static final long FIRST_READING_LIMIT_MS = 10_000;

  /** A driver that was not there is looked for again, less often as the probe gets older. */
  private static final long SHORTEST_SEARCH_REST_MS = 120_000;

  private static final long LONGEST_SEARCH_REST_MS = 15 * 60_000;

  private final OutputStream answers;
  private final List<ReaderThread> drivers = new ArrayList<>();
  private final Map<String, List<ReaderThread>> cardsByDriver = new ConcurrentHashMap<>();
  private final GpuNumbering numbering = new GpuNumbering();
  private final long startMs = Clocks.SYSTEM.monotonicMs();
  private long searchedMs = Clocks.SYSTEM.monotonicMs();

  private ProbeMain(OutputStream answers) {
    this.answers = answers;
    for (Vendor vendor : Vendors.ALL) {
      drivers.add(new ReaderThread(vendor.name(), _ -> open(vendor)));
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    // Ctrl-C reaches the whole process group, and the parent still wants a last reading then.
    NativeCalls.libc("setsid");
    try (OutputStream answers = new FileOutputStream("/proc/self/fd/1")) {
      // Libraries print banners, which must not land among the answers.
      NativeCalls.libc("dup2", 2, 1);
      answers.write(GREETING);
      ProbeMain probe = new ProbeMain(answers);
      DataInputStream requests = new DataInputStream(System.in);
      while (true) {
        probe.answer(ProbeRequest.decode(Frames.read(requests)));
      }
    } catch (IOException parentIsGone) {
      // Nobody is left to tell.
    }
    // An ordinary exit would wait for the libraries' handlers, which a stuck GPU can block.
    NativeCalls.libc("_exit", 0);
  }

  private List<Reading> open(Vendor vendor) {
    List<ReaderThread> cards = new ArrayList<>();
    for (GpuReader reader : vendor.open(Clocks.SYSTEM)) {
      cards.add(new ReaderThread(vendor.name() + " GPU " + cards.size(), reader));
    }
    cardsByDriver.put(vendor.name(), cards);
    return List.of();
  }

  private void answer(ProbeRequest request) throws IOException, InterruptedException {
    boolean isSearchDue =
        Clocks.SYSTEM.monotonicMs() - searchedMs
            > Math.clamp(
                2 * (searchedMs - startMs), SHORTEST_SEARCH_REST_MS, LONGEST_SEARCH_REST_MS);
    searchedMs = isSearchDue ? Clocks.SYSTEM.monotonicMs() : searchedMs;
    List<ReaderThread> wanted = new ArrayList<>();
    List<ReaderThread> starting = new ArrayList<>();
    for (ReaderThread driver : drivers) {
      if (request.wants(driver.name())) {
        wanted.add(driver);
        if (!driver.wasAsked()
            || (isSearchDue && driver.collect().status() == ProbeResult.Status.OUT_OF_REACH)) {
          starting.add(driver);
        }
      }
    }
    run(starting, request, request.patienceMs());
    List<ProbeResult> outcomes = new ArrayList<>();
    List<ReaderThread> cards = new ArrayList<>();
    for (ReaderThread driver : wanted) {
      ProbeResult outcome = driver.collect();
      outcomes.add(outcome);
      for (ReaderThread card : cardsByDriver.getOrDefault(driver.name(), List.of())) {
        if (request.wants(card.name())) {
          cards.add(card);
        }
      }
    }
    run(cards, request, Math.min(request.patienceMs(), FIRST_READING_LIMIT_MS));
    for (ReaderThread card : cards) {
      outcomes.add(card.collect());
    }
    Frames.write(
        answers, ProbeResult.encode(outcomes, numbering, request.depth() == ReadDepth.PER_PROCESS));
  }

  private void run(List<ReaderThread> threads, ProbeRequest request, long firstLimitMs)
      throws IOException, InterruptedException {
    if (!request.isOneByOne()) {
      runTogether(threads, request.depth(), firstLimitMs);
      return;
    }
    for (ReaderThread thread : threads) {
      Frames.write(
          answers,
          ProbeResult.encode(
              List.of(new ProbeResult(thread.name(), ProbeResult.Status.ENTERED, "")),
              numbering,
              false));
      runTogether(List.of(thread), request.depth(), firstLimitMs);
    }
  }

  private static void runTogether(List<ReaderThread> threads, ReadDepth depth, long firstLimitMs)
      throws InterruptedException {
    CountDownLatch done = new CountDownLatch(threads.size());
    long limitMs = ROUND_LIMIT_MS;
    for (ReaderThread thread : threads) {
      limitMs = thread.wasAsked() ? limitMs : firstLimitMs;
      thread.ask(done, depth);
    }
    boolean _ = done.await(limitMs, TimeUnit.MILLISECONDS);
  }
}
