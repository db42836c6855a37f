package org.gpuacct.agent.spool;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.agent.sampler.Sampler;
import org.gpuacct.host.Disk;
import org.gpuacct.host.LastingFault;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.gpuacct.protocol.format.FormatException;

/**
 * The sampler's unfinished work, saved after every look so that a killed agent loses none of it.
 *
 * <p>The file also holds the batch that the look completed, and is written before that is spooled.
 * The next process spools it again, under the same key: it arrives once, wherever the kill fell.
 *
 * <p>States are appended, and the last whole one counts. Replacing a file makes ext4 write it out
 * at once, which took a third of the sampler's CPU time.
 */
public final class Checkpoint {
  private static final int VERSION = 1;

  private static final long MAX_BYTES = 256 << 10;

  private final Path file;
  private final String bootId;
  private final LastingFault trouble = new LastingFault();

  public Checkpoint(Path file, String bootId) {
    this.file = file;
    this.bootId = bootId;
  }

  public static String currentBootId() throws IOException {
    return Files.readString(Path.of("/proc/sys/kernel/random/boot_id"));
  }

  public void save(Sampler sampler, List<byte[]> completedBatches) {
    Encoder out = new Encoder().number(VERSION).text(bootId).list(completedBatches, Encoder::bytes);
    sampler.save(out);
    try {
      write(out.toBytes());
      trouble.clear("the sampler's state can be saved again");
    } catch (IOException e) {
      trouble.report("the sampler's state cannot be saved (" + Failure.reason(e) + ")");
      // An outdated state would make the next process send its last samples a second time.
      boolean _ = file.toFile().delete();
    }
  }

  /** Returns the batches to spool again. */
  public List<byte[]> restore(Sampler sampler) throws IOException {
    List<byte[]> states = Files.exists(file) ? Segment.read(file, 0).batches() : List.of();
    if (states.isEmpty()) {
      return List.of();
    }
    try {
      Decoder in = new Decoder(states.getLast()).version("checkpoint", VERSION);
      boolean isOfThisBoot = in.text().equals(bootId);
      List<byte[]> batches = in.list(Decoder::bytes);
      // The file is not synced, so after a power cut it may be older than what was shipped.
      if (!isOfThisBoot) {
        sampler.startAfter(in);
        return List.of();
      }
      sampler.restore(in);
      return batches;
    } catch (FormatException e) {
      Log.say("ignoring " + file + ": " + e.getMessage());
      return List.of();
    }
  }

  private void write(byte[] state) throws IOException {
    if (file.toFile().length() > MAX_BYTES) {
      Disk.replace(file, Segment.frame(state));
    } else {
      Segment.append(file, state);
    }
  }
}
