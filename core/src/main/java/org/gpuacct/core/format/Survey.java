package org.gpuacct.core.format;

import java.util.List;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.JobFacts;

/**
 * What the steward heard from the controller.
 *
 * @param forgotten attempts that the server asked about and the scheduler no longer knows
 */
public record Survey(String cluster, List<JobFacts> facts, List<AttemptKey> forgotten) {

  private static final int VERSION = 2;

  public byte[] encode() {
    return new Encoder()
        .number(VERSION)
        .text(cluster)
        .list(facts, Words::writeFacts)
        .list(forgotten, Words::writeKey)
        .toBytes();
  }

  public static Survey decode(byte[] bytes) {
    Decoder in = new Decoder(bytes);
    int version = in.versionUpTo("survey", VERSION);
    return new Survey(
        in.text(), in.list(one -> Words.readFacts(one, version)), in.list(Words::readKey));
  }
}
