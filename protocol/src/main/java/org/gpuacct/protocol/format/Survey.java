package org.gpuacct.protocol.format;

import java.util.List;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;

/**
 * What the steward heard from the controller.
 *
 * @param forgotten attempts that the server asked about and the scheduler no longer knows
 */
public record Survey(String cluster, List<JobFacts> facts, List<AttemptKey> forgotten) {

  private static final Codec<Survey> CODEC =
      new Codec<>(
          3,
          (out, one) ->
              out.text(1, one.cluster())
                  .list(2, Codecs.FACTS, one.facts())
                  .list(3, Codecs.KEY, one.forgotten()),
          in -> new Survey(in.text(1), in.list(2, Codecs.FACTS), in.list(3, Codecs.KEY)));

  public byte[] encode() {
    return CODEC.encode(this);
  }

  public static Survey decode(byte[] bytes) {
    return CODEC.decode("survey", bytes);
  }
}
