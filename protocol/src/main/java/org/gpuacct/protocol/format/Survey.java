package org.gpuacct.protocol.format;

import java.util.List;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Phase;

/**
 * What the steward heard from the controller.
 *
 * @param forgotten attempts that the server asked about and the scheduler no longer knows
 */
public record Survey(
    String cluster, List<JobFacts> facts, List<AttemptKey> forgotten, List<Phase> steps) {

  private static final Codec<Survey> CODEC =
      new Codec<>(
          3,
          (out, one) ->
              out.text(1, one.cluster())
                  .list(2, Codecs.FACTS, one.facts())
                  .list(3, Codecs.KEY, one.forgotten())
                  .list(4, Codecs.PHASE, one.steps()),
          in ->
              new Survey(
                  in.text(1),
                  in.list(2, Codecs.FACTS),
                  in.list(3, Codecs.KEY),
                  in.list(4, Codecs.PHASE)));

  public Survey(String cluster, List<JobFacts> facts, List<AttemptKey> forgotten) {
    this(cluster, facts, forgotten, List.of());
  }

  public byte[] encode() {
    return CODEC.encode(this);
  }

  public static Survey decode(byte[] bytes) {
    return CODEC.decode("survey", bytes);
  }
}
