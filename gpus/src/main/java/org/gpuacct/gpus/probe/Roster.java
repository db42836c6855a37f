package org.gpuacct.gpus.probe;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.format.FormatException;
import org.gpuacct.core.format.Words;
import org.gpuacct.gpus.Identity;

/**
 * The GPUs that one end of a probe's pipe has told or heard of. Each is spelt out once, and then
 * has a number.
 */
final class Roster {
  private final List<Identity> known = new ArrayList<>();
  private final Map<String, Integer> numbers = new HashMap<>();

  void write(Encoder out, Identity identity) {
    Integer number = numbers.get(identity.gpu().uuid());
    if (number != null && known.get(number).equals(identity)) {
      out.number(number);
      return;
    }
    numbers.put(identity.gpu().uuid(), known.size());
    out.number(known.size());
    known.add(identity);
    Words.writeGpu(out, identity.gpu());
    out.list(identity.aliases(), Encoder::text).text(identity.unit()).flag(identity.isIntegrated());
  }

  Identity read(Decoder in) {
    int number = in.integer();
    if (number < 0 || number > known.size()) {
      throw new FormatException("no GPU has the number " + number);
    }
    if (number == known.size()) {
      known.add(new Identity(Words.readGpu(in), in.list(Decoder::text), in.text(), in.flag()));
    }
    return known.get(number);
  }
}
