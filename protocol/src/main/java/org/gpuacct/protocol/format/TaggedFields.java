package org.gpuacct.protocol.format;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A record's bytes, in which each field stands behind its tag. */
@SuppressWarnings("ArrayRecordComponent") // These are never compared.
record TaggedFields(byte[] bytes) implements FieldReader {
  @Override
  public <T> List<T> values(int head, boolean isCounted, Function<Decoder, T> reader) {
    List<T> found = new ArrayList<>();
    for (Decoder in = new Decoder(bytes); in.hasMore() && (isCounted || found.isEmpty()); ) {
      long next = in.number();
      if (next == head) {
        found.add(reader.apply(in));
      } else if (next % 2 == 0) {
        in.number();
      } else {
        in.skipBytes();
      }
    }
    return found;
  }

  @Override
  public <T> T inner(Decoder in, Codec<T> codec) {
    return codec.reader().apply(new TaggedFields(in.bytes()));
  }
}
