package org.gpuacct.protocol.format;

import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.CapacitySpell;

/** What a scheduler's history says of a cluster's GPUs and their outages. */
public record PastCapacity(String cluster, List<CapacitySpell> spells) {
  private static final Codec<CapacitySpell> SPELL =
      new Codec<>(
          0,
          (out, one) ->
              out.text(1, one.kind().name())
                  .optionalText(2, one.node())
                  .number(3, one.gpuCount())
                  .number(4, one.startMs())
                  .number(5, one.endMs())
                  .optionalText(6, one.model())
                  .list(7, Codecs.TEXT, one.partitions()),
          in ->
              new CapacitySpell(
                  kind(in.text(1)),
                  in.optionalText(2),
                  in.optionalText(6),
                  in.list(7, Codecs.TEXT),
                  in.integer(3),
                  in.number(4),
                  in.number(5)));

  private static final Codec<PastCapacity> CODEC =
      new Codec<>(
          0,
          (out, one) -> out.text(1, one.cluster()).list(2, SPELL, one.spells()),
          in -> new PastCapacity(in.text(1), in.list(2, SPELL)));

  public byte[] encode() {
    return CODEC.encode(this);
  }

  public static PastCapacity decode(byte[] bytes) {
    return CODEC.decode("past capacity", bytes);
  }

  private static CapacitySpell.Kind kind(String name) {
    return Stream.of(CapacitySpell.Kind.values())
        .filter(kind -> kind.isPast() && kind.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new FormatException("a spell is of no known kind"));
  }
}
