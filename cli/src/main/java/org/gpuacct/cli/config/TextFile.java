package org.gpuacct.cli.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.core.Failure;

/** Reads a user's text file, however their editor saved it. */
public final class TextFile {
  private TextFile() {}

  /** The text has no byte-order mark, and its lines end in a plain newline. */
  public static String read(Path file, int maxBytes) {
    try (InputStream in = Files.newInputStream(file)) {
      // A pipe has no size, so the limit is checked again after reading.
      byte[] bytes = Files.size(file) > maxBytes ? new byte[0] : in.readNBytes(maxBytes);
      if (in.read() >= 0) {
        throw new Failure(
            file + " is larger than the limit of " + (maxBytes >> 20) + " MiB; split it");
      }
      return new String(bytes, charsetOf(bytes))
          .replace("\uFEFF", "")
          .replace("\r\n", "\n")
          .replace('\r', '\n');
    } catch (IOException e) {
      throw new Failure(
          "cannot read "
              + file
              + " ("
              + Failure.reason(e)
              + "); check the path and its permissions",
          e);
    }
  }

  private static Charset charsetOf(byte[] bytes) {
    if (bytes.length >= 2
        && ((bytes[0] == -1 && bytes[1] == -2) || (bytes[0] != 0 && bytes[1] == 0))) {
      return UTF_16LE;
    }
    return bytes.length >= 2
            && ((bytes[0] == -2 && bytes[1] == -1) || (bytes[0] == 0 && bytes[1] != 0))
        ? UTF_16
        : UTF_8;
  }
}
