package org.gpuacct.schedulers.gridengine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.model.JobFacts;
import org.jspecify.annotations.Nullable;

/** Follows the accounting file, which is the only record of a job that has ended. */
final class Accounting {
  /** A new steward reads this much of the file's end: some 100,000 jobs. */
  private static final long MAX_READ_BYTES = 32 << 20;

  private final Path file;
  private final String cluster;
  private final List<JobFacts> recent = new ArrayList<>();
  private long position;
  private @Nullable Object fileKey;

  Accounting(Path file, String cluster) {
    this.file = file;
    this.cluster = cluster;
  }

  List<JobFacts> endedSince(long sinceMs, GpuComplex complex) throws IOException {
    BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
    boolean wasRotated =
        attributes.size() < position || !Objects.equals(attributes.fileKey(), fileKey);
    position = Math.max(wasRotated ? 0 : position, attributes.size() - MAX_READ_BYTES);
    fileKey = attributes.fileKey();
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(position);
      byte[] bytes = in.readNBytes((int) MAX_READ_BYTES);
      int wholeBytes = new String(bytes, ISO_8859_1).lastIndexOf('\n') + 1;
      position += wholeBytes;
      for (String line : new String(bytes, 0, wholeBytes, UTF_8).split("\n", -1)) {
        try {
          AccountingRecord.of(line)
              .flatMap(record -> record.run(cluster, complex))
              .filter(job -> requireNonNull(job.endMs()) >= sinceMs)
              .ifPresent(recent::add);
        } catch (BadLine cutOrDamaged) {
          // Its job ends with no state.
        }
      }
    }
    recent.removeIf(job -> requireNonNull(job.endMs()) < sinceMs);
    return List.copyOf(recent);
  }
}
