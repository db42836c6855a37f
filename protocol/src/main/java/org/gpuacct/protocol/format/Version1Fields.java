package org.gpuacct.protocol.format;

import java.util.List;
import java.util.function.Function;

/**
 * The migration of every stored, spooled or sent record of version 1, whose fields stand in order
 * and have no tags.
 */
record Version1Fields(Decoder in, int lastTag) implements FieldReader {
  @Override
  public <T> List<T> values(int head, boolean isCounted, Function<Decoder, T> reader) {
    if (head / 2 > lastTag) {
      return List.of();
    }
    return isCounted ? in.list(reader) : List.of(reader.apply(in));
  }

  @Override
  public <T> T inner(Decoder from, Codec<T> codec) {
    return codec.readInOrder(from);
  }
}
