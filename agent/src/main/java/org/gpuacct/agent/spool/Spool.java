package org.gpuacct.agent.spool;

import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.host.LastingFault;
import org.gpuacct.host.Secrets;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.RestoreNotice;
import org.gpuacct.protocol.format.Shipment;
import org.jspecify.annotations.Nullable;

/**
 * The batches that the server has not acknowledged, oldest first, in files of bounded size.
 *
 * <p>Each process numbers its batches under a new random id. So no key is ever used twice, whatever
 * a crash or a re-imaged disk has lost, and sending a batch again is always safe.
 */
public final class Spool {
  static final long SEGMENT_BYTES = 256 << 10;

  private static final String FULL = ".v1";

  /** A segment whose samples were dropped for room. */
  private static final String THINNED = ".thinned.v1";

  private static final int MAX_UNWRITTEN = 2_000;

  /** Batches to send, and where they end. */
  public record Pending(List<byte[]> batches, Path segment, long endPosition) {}

  private final Path folder;
  private final SentSegments sent;
  private final long limitBytes;
  private final String id = Secrets.hex(12);
  private final List<Path> segments = new ArrayList<>();
  private final Set<Path> unsynced = ConcurrentHashMap.newKeySet();
  private final Deque<byte[]> unwritten = new ArrayDeque<>();
  private final LastingFault diskTrouble = new LastingFault();
  private final LastingFault limitTrouble = new LastingFault();
  private long nextSequence;
  private long appendedBytes;
  private long nextSegment;
  private long acknowledgedPosition;
  private @Nullable Path active;

  public Spool(Path folder, long limitBytes) throws IOException {
    this.folder = Disk.privateFolder(folder);
    this.limitBytes = limitBytes;
    for (Path file : Disk.list(folder)) {
      String name = file.getFileName().toString();
      if (name.matches("\\d{12}(\\.thinned)?\\.v1")) {
        segments.add(file);
      }
    }
    sent = new SentSegments(folder.resolve("sent"), limitBytes / 4);
    nextSegment =
        Stream.concat(sent.files().stream(), segments.stream())
            .map(file -> file.getFileName().toString().split("\\.", 2)[0])
            .filter(number -> number.matches("\\d{12}"))
            .mapToLong(number -> Long.parseLong(number) + 1)
            .max()
            .orElse(0);
  }

  /** Gives a batch its key. It is not in the spool until it is appended. */
  public synchronized byte[] withKey(Batch content) {
    return content.keyed(id, nextSequence++).encode();
  }

  /** While the disk is full, the newest batches wait in memory, and are shipped from there. */
  public synchronized void append(byte[] batch) {
    if (unwritten.size() == MAX_UNWRITTEN) {
      unwritten.removeFirst();
    }
    unwritten.add(batch);
    appendedBytes += batch.length;
    try {
      while (!unwritten.isEmpty()) {
        try {
          write(unwritten.getFirst());
          unwritten.removeFirst();
        } catch (IOException e) {
          if (!sent.dropAll()) {
            throw e;
          }
        }
      }
      diskTrouble.clear("the spool can be written again");
    } catch (IOException e) {
      diskTrouble.report(
          "the spool in "
              + folder
              + " cannot be written ("
              + Failure.reason(e)
              + "); make room, or data may be lost");
    }
  }

  /**
   * Has what was appended outlast a power cut. It holds no lock, since a busy disk takes seconds,
   * and hooks wait for those who append.
   */
  void sync() {
    for (Path segment : List.copyOf(unsynced)) {
      unsynced.remove(segment);
      try (FileInputStream file = new FileInputStream(segment.toFile())) {
        file.getFD().sync();
      } catch (IOException e) {
        // It has been shipped or thinned, or the next append meets the same fault and says so.
      }
    }
  }

  public synchronized Optional<Pending> pending() throws IOException {
    while (!segments.isEmpty()) {
      Path oldest = segments.getFirst();
      long bytes = oldest.toFile().length();
      if (acknowledgedPosition < bytes) {
        Segment.Run run = Segment.read(oldest, acknowledgedPosition);
        return Optional.of(new Pending(run.batches(), oldest, run.endPosition()));
      }
      if (oldest.equals(active)) {
        break;
      }
      sent.add(segments.removeFirst());
      acknowledgedPosition = 0;
    }
    limitTrouble.clear("the spool has been shipped");
    return unwritten.isEmpty()
        ? Optional.empty()
        : Optional.of(new Pending(List.of(unwritten.getFirst()), folder, 0));
  }

  public synchronized void acknowledge(Pending shipped) {
    if (!segments.isEmpty() && shipped.segment().equals(segments.getFirst())) {
      acknowledgedPosition = shipped.endPosition();
    }
    unwritten.removeAll(shipped.batches());
  }

  /** Has all that a restored server may lack wait again, once for each restore. */
  synchronized void resendAfter(RestoreNotice restore) throws IOException {
    if (sent.isNews(restore)) {
      segments.addAll(0, sent.takeMissing(restore, folder));
      acknowledgedPosition = 0;
      sent.note(restore);
    }
  }

  /** Takes the time since it was opened. */
  synchronized Shipment.Backlog backlog(long ageMs) {
    return new Shipment.Backlog(
        Math.max(0, bytesOnDisk() - acknowledgedPosition),
        limitBytes,
        Math.round(appendedBytes * 3.6e6 / Math.max(ageMs, 60_000)));
  }

  private long bytesOnDisk() {
    long bytes = 0;
    for (Path segment : segments) {
      bytes += segment.toFile().length();
    }
    return bytes;
  }

  private void write(byte[] batch) throws IOException {
    if (active == null || active.toFile().length() >= SEGMENT_BYTES) {
      makeRoom();
      active =
          folder.resolve(String.valueOf(1_000_000_000_000L + nextSegment++).substring(1) + FULL);
      segments.add(active);
    }
    Segment.append(active, batch);
    unsynced.add(active);
  }

  /** Drops the oldest samples. All else is kept, so that held time is still known. */
  private void makeRoom() throws IOException {
    long bytes = SEGMENT_BYTES + bytesOnDisk();
    for (int i = 0; i < segments.size() && bytes > limitBytes; i++) {
      Path full = segments.get(i);
      if (!full.toString().endsWith(THINNED)) {
        limitTrouble.report(
            "the spool has reached its limit of "
                + (limitBytes >> 20)
                + " MB and drops its oldest samples; start the server, or raise agent.spool_limit_mb");
        Path thinned = full.resolveSibling(full.getFileName().toString().replace(FULL, THINNED));
        Disk.replace(thinned, withoutSamples(full));
        bytes -= full.toFile().length() - thinned.toFile().length();
        Files.deleteIfExists(full);
        segments.set(i, thinned);
        acknowledgedPosition = i == 0 ? 0 : acknowledgedPosition;
      }
    }
  }

  private static byte[] withoutSamples(Path segment) throws IOException {
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    for (byte[] bytes :
        Files.exists(segment) ? Segment.read(segment, 0).batches() : List.<byte[]>of()) {
      Batch rest = Batch.decode(bytes).withoutSamples();
      if (!rest.isEmpty()) {
        kept.writeBytes(Segment.frame(rest.encode()));
      }
    }
    return kept.toByteArray();
  }
}
