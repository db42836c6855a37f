package org.gpuacct.importer.series;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Supplier;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** Keeps runs of bytes: the first in memory, and the rest in a file that has no name. */
public final class SpillBuffer implements AutoCloseable {
  private static final long IN_MEMORY_BYTES = 24 << 20;

  private @Nullable FileChannel file;
  private long keptBytes;

  /** Any thread may fetch the bytes again. */
  Supplier<byte[]> put(byte[] bytes) {
    keptBytes += bytes.length;
    if (keptBytes <= IN_MEMORY_BYTES) {
      return () -> bytes;
    }
    try {
      FileChannel channel = file();
      long position = channel.position();
      for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
        channel.write(rest);
      }
      int length = bytes.length;
      return () -> read(channel, position, length);
    } catch (IOException e) {
      throw new Failure(
          "a long log needs room in a temporary file ("
              + Failure.reason(e)
              + "); set TMPDIR to a folder with a fifth of the log's size free",
          e);
    }
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }

  private FileChannel file() throws IOException {
    if (file == null) {
      Path folder = Path.of(System.getenv().getOrDefault("TMPDIR", "/tmp"));
      file =
          FileChannel.open(
              Files.createTempFile(folder, "gpuacct-", ""),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    }
    return file;
  }

  private static byte[] read(FileChannel channel, long position, int length) {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    try {
      while (bytes.hasRemaining()) {
        if (channel.read(bytes, position + bytes.position()) < 0) {
          throw new EOFException("a temporary file was cut short");
        }
      }
      return bytes.array();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
