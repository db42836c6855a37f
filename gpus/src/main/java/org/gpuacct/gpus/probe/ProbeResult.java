package org.gpuacct.gpus.probe;

import java.util.List;
import org.gpuacct.gpus.Reading;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;

/**
 * What came of asking one card, or of starting one driver.
 *
 * @param name such as "NVIDIA GPU 0", or for a driver "NVIDIA"
 */
public record ProbeResult(String name, Status status, String reason, List<Reading> readings) {
  /** How it went. */
  public enum Status {
    READ,
    /** It has not answered yet, and may do so at any moment. */
    BUSY,
    /** See {@link org.gpuacct.gpus.GpuUnavailable}. */
    OUT_OF_REACH,
    /** See {@link org.gpuacct.gpus.LibraryOutdated}. */
    OUTDATED,
    FAILED,
    HANGS,
    CRASHED,
    /** No answer, but the word that this one is next. */
    ENTERED
  }

  ProbeResult(String name, Status status, String reason) {
    this(name, status, reason, List.of());
  }

  public boolean isOfDriver() {
    return !name.contains(" ");
  }

  public boolean isFault() {
    return status == Status.FAILED || status == Status.HANGS || status == Status.CRASHED;
  }

  /** Whether a call to its driver has yet to return. */
  boolean isInCall() {
    return status == Status.BUSY || status == Status.HANGS;
  }

  static byte[] encode(List<ProbeResult> outcomes, GpuNumbering numbering, boolean withGaps) {
    return new Encoder()
        .list(
            outcomes,
            (out, one) ->
                out.text(one.name)
                    .text(one.status.name())
                    .text(one.reason)
                    .list(
                        one.readings,
                        (_, reading) -> {
                          numbering.write(out, reading.identity());
                          reading.write(out, withGaps);
                        }))
        .toBytes();
  }

  static List<ProbeResult> decode(Decoder in, GpuNumbering numbering) {
    return in.list(
        one ->
            new ProbeResult(
                one.text(),
                one.word(Status.class),
                one.text(),
                one.list(_ -> Reading.read(numbering.read(one), one))));
  }
}
