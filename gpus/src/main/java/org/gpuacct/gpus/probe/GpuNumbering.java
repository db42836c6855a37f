package org.gpuacct.gpus.probe;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.protocol.format.Codecs;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.gpuacct.protocol.format.FormatException;

/**
 * The GPUs that one end of a probe's pipe has told or heard of. Each is spelt out once, and then
 * has a number.
 */
final class GpuNumbering {
  private final List<GpuIdentity> known = new ArrayList<>();
  private final Map<String, Integer> numbers = new HashMap<>();

  void write(Encoder out, GpuIdentity identity) {
    Integer number = numbers.get(identity.gpu().uuid());
    if (number != null && known.get(number).equals(identity)) {
      out.number(number);
      return;
    }
    numbers.put(identity.gpu().uuid(), known.size());
    out.number(known.size());
    known.add(identity);
    out.bytes(Codecs.GPU.encode(identity.gpu()));
    out.list(identity.aliases(), Encoder::text).text(identity.unit()).flag(identity.isIntegrated());
  }

  GpuIdentity read(Decoder in) {
    int number = in.integer();
    if (number < 0 || number > known.size()) {
      throw new FormatException("no GPU has the number " + number);
    }
    if (number == known.size()) {
      known.add(
          new GpuIdentity(
              Codecs.GPU.decode("GPU", in.bytes()), in.list(Decoder::text), in.text(), in.flag()));
    }
    return known.get(number);
  }
}
