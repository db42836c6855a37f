package org.gpuacct.gpus.probe;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.format.Words;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.jspecify.annotations.Nullable;

/**
 * What the probe sends for each byte that it is sent. Both ends are one build, so it has no
 * version.
 *
 * @param driverFault why no GPU can be read at all, after which the probe exits
 */
record Answer(@Nullable String driverFault, List<Reading> readings, List<Fault> faults) {
  private static final int MAX_BYTES = 16 << 20;

  record Fault(int index, String reason) {}

  void writeTo(OutputStream stream) throws IOException {
    byte[] body =
        new Encoder()
            .optionalText(driverFault)
            .list(readings, Answer::writeReading)
            .list(faults, (out, fault) -> out.number(fault.index()).text(fault.reason()))
            .toBytes();
    stream.write(ByteBuffer.allocate(4 + body.length).putInt(body.length).put(body).array());
  }

  static Answer readFrom(DataInputStream stream) throws IOException {
    int length = stream.readInt();
    if (length < 0 || length > MAX_BYTES) {
      throw new IOException("the probe's answer is damaged");
    }
    byte[] body = new byte[length];
    stream.readFully(body);
    Decoder in = new Decoder(body);
    return new Answer(
        in.optionalText(),
        in.list(Answer::readReading),
        in.list(fault -> new Fault(fault.integer(), fault.text())));
  }

  private static void writeReading(Encoder out, Reading reading) {
    Words.writeGpu(out, reading.gpu());
    out.number(reading.atMs());
    for (Reading.Activity activity : List.of(reading.utilization(), reading.bandwidth())) {
      out.list(activity.ring(), Window::write).optionalNumber(activity.glancePermille());
    }
    out.optionalNumber(reading.energyMillijoules()).optionalNumber(reading.powerMilliwatts());
    out.optionalNumber(reading.memoryUsedBytes()).optionalNumber(reading.memoryTotalBytes());
    out.optionalNumber(reading.temperatureCelsius()).optionalNumber(reading.powerLimitMilliwatts());
    out.flag(reading.isThrottled()).flag(reading.processIds() != null);
    if (reading.processIds() != null) {
      out.list(reading.processIds(), Encoder::number);
    }
  }

  private static Reading readReading(Decoder in) {
    return new Reading(
        Words.readGpu(in),
        in.number(),
        readActivity(in),
        readActivity(in),
        in.optionalNumber(),
        in.optionalNumber(),
        in.optionalNumber(),
        in.optionalNumber(),
        in.optionalNumber(),
        in.optionalNumber(),
        in.flag(),
        in.flag() ? in.list(Decoder::number) : null);
  }

  private static Reading.Activity readActivity(Decoder in) {
    return new Reading.Activity(in.list(Window::read), in.optionalNumber());
  }
}
