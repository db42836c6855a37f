package org.gpuacct.protocol.format;

import java.util.List;
import org.gpuacct.model.AttemptKey;

/**
 * The policy's warning, for a running job's terminal or error file. A later one has a higher id.
 */
public record JobWarning(long id, AttemptKey key, String label, String line) {
  private static final Codec<JobWarning> ONE =
      new Codec<>(
          0,
          (out, one) ->
              out.number(1, one.id())
                  .record(2, Codecs.KEY, one.key())
                  .text(3, one.label())
                  .text(4, one.line()),
          in -> new JobWarning(in.number(1), in.record(2, Codecs.KEY), in.text(3), in.text(4)));
  private static final Codec<List<JobWarning>> ALL =
      new Codec<>(0, (out, all) -> out.list(1, ONE, all), in -> in.list(1, ONE));

  public static byte[] encode(List<JobWarning> warnings) {
    return ALL.encode(warnings);
  }

  public static List<JobWarning> decode(byte[] bytes) {
    return ALL.decode("warnings", bytes);
  }
}
