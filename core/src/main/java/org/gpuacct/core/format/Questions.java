package org.gpuacct.core.format;

import java.util.List;
import org.gpuacct.core.AttemptKey;

/** The attempts whose name or final state the server wants from the steward. */
public record Questions(List<AttemptKey> attempts) {

  private static final int VERSION = 1;

  public byte[] encode() {
    return new Encoder().number(VERSION).list(attempts, Words::writeKey).toBytes();
  }

  public static Questions decode(byte[] bytes) {
    return new Questions(new Decoder(bytes).version("questions", VERSION).list(Words::readKey));
  }
}
