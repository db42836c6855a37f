package org.gpuacct.reports.samples;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;
import tools.jackson.core.JacksonException;

/** A job's raw samples, as a CSV file in the current folder. */
public final class SampleFile {
  private SampleFile() {}

  public static Path save(SampledJob job) {
    return save(job.report().job(), Stream.of(job));
  }

  /** An earlier file is replaced only once the new one is whole. */
  public static Path save(String label, Stream<SampledJob> jobs) {
    Path file = Path.of(SampleRows.fileName(label));
    Path draft = Path.of("." + file + "." + UUID.randomUUID());
    try {
      try (Writer out = Files.newBufferedWriter(draft, StandardOpenOption.CREATE_NEW)) {
        SampleRows.write(jobs, Long.MIN_VALUE, Long.MAX_VALUE, out);
      }
      return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException | JacksonException e) {
      throw new Failure(
          file
              + " cannot be written ("
              + Failure.reason(e).lines().findFirst().orElse("")
              + "); change to a folder that you can write to",
          e);
    } finally {
      boolean _ = draft.toFile().delete();
    }
  }
}
