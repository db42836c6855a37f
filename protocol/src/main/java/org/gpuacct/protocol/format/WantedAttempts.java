package org.gpuacct.protocol.format;

import java.util.List;
import org.gpuacct.model.AttemptKey;

/** The attempts whose name or final state the server wants from the steward. */
public record WantedAttempts(List<AttemptKey> attempts) {

  private static final Codec<WantedAttempts> CODEC =
      new Codec<>(
          1,
          (out, one) -> out.list(1, Codecs.KEY, one.attempts()),
          in -> new WantedAttempts(in.list(1, Codecs.KEY)));

  /** Its request has no body, and so does not tell which version its sender reads. */
  public byte[] encode() {
    return CODEC.encodeVersion1(this);
  }

  public static WantedAttempts decode(byte[] bytes) {
    return CODEC.decode("questions", bytes);
  }
}
