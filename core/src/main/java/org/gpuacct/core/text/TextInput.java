package org.gpuacct.core.text;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.gpuacct.core.Failure;

/** A user's file or standard input as text: gzipped or not, in UTF-8 or UTF-16, and of any size. */
public final class TextInput implements AutoCloseable {
  private static final Path STANDARD = Path.of("-");
  private static final int HEAD_CHARS = 1 << 18;
  private static final int BUFFER_BYTES = 1 << 16;
  private static final Map<String, String> PACKED =
      Map.of(
          "504b0304", "a workbook or a zip archive; save it as CSV, or unpack it",
          "d0cf11e0", "a workbook; save it as CSV",
          "fd377a58", "packed with xz; pipe it in through xzcat, with - as its name",
          "28b52ffd", "packed with zstd; pipe it in through zstdcat, with - as its name",
          "425a6839", "packed with bzip2; pipe it in through bzcat, with - as its name");

  private final Path file;
  private final PushbackReader reader;
  private final String head;
  private volatile long readBytes;
  private boolean isCutOff;

  /** The name {@code -} stands for standard input. */
  public TextInput(Path file) {
    this.file = file;
    try {
      BufferedInputStream bytes =
          unpacked(file.equals(STANDARD) ? System.in : Files.newInputStream(file));
      reader = new PushbackReader(new InputStreamReader(bytes, charsetOf(peek(bytes))), HEAD_CHARS);
      char[] chars = new char[HEAD_CHARS];
      int count = fill(reader, chars, HEAD_CHARS);
      int mark = count > 0 && chars[0] == '\uFEFF' ? 1 : 0;
      reader.unread(chars, mark, count - mark);
      head = new String(chars, mark, count - mark);
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  public String name() {
    return file.equals(STANDARD) ? "standard input" : file.toString();
  }

  /** Without its folder, and without endings such as {@code .csv.gz}. */
  public String stem() {
    return file.equals(STANDARD)
        ? "stdin"
        : file.getFileName()
            .toString()
            .replaceFirst("(?<=.)\\.gz$", "")
            .replaceFirst("(?<=.)\\.[A-Za-z]\\w*$", "");
  }

  /** Its first few thousand lines, by which to tell what it is. Looking at them uses nothing up. */
  public String head() {
    return head;
  }

  public boolean isJson() {
    return head.stripLeading().matches("(?s)[\\[{]\\s*[\"{\\]].*");
  }

  public Reader reader() {
    return reader;
  }

  /** Reads a small file to its end and closes it. Its lines end in a plain newline. */
  public String whole(int maxCharacters) {
    try (TextInput _ = this) {
      StringBuilder text = new StringBuilder();
      Lines lines = new Lines(this);
      for (String line = lines.next(); line != null; line = lines.next()) {
        if (text.append(line).append('\n').length() > maxCharacters) {
          throw refusal(
              "is larger than the limit of "
                  + maxCharacters
                  + " characters; check that it is the right file");
        }
      }
      return text.toString();
    }
  }

  /** Another from its start, unless it is a pipe. */
  Optional<TextInput> again() {
    return sizeBytes(file) > 0 ? Optional.of(new TextInput(file)) : Optional.empty();
  }

  /** 0 for a pipe. */
  public static long sizeBytes(Path file) {
    return file.equals(STANDARD) || !Files.isRegularFile(file) ? 0 : file.toFile().length();
  }

  /** Any thread may ask. */
  public long readBytes() {
    return readBytes;
  }

  /** Whether it was packed, and ended too early. */
  public boolean isCutOff() {
    return isCutOff;
  }

  /** Takes the rest of a sentence that starts with its name. */
  public Failure refusal(String sentence) {
    return new Failure(name() + " " + sentence);
  }

  public Failure unreadable(IOException fault) {
    return new Failure(
        "cannot read "
            + name()
            + " ("
            + Failure.reason(fault)
            + "); "
            + (fault instanceof ZipException
                ? "it is damaged, so fetch it again"
                : "check the path and its permissions"),
        fault);
  }

  @Override
  public void close() {
    try {
      reader.close();
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  /** Returns fewer than were asked for only at the end. */
  static int fill(Reader reader, char[] into, int most) throws IOException {
    int total = 0;
    for (int more; total < most && (more = reader.read(into, total, most - total)) >= 0; ) {
      total += more;
    }
    return total;
  }

  private BufferedInputStream unpacked(InputStream raw) throws IOException {
    BufferedInputStream bytes = new BufferedInputStream(new Counted(raw), BUFFER_BYTES);
    String magic = HexFormat.of().formatHex(peek(bytes));
    if (PACKED.containsKey(magic)) {
      throw refusal("is " + PACKED.get(magic));
    }
    return magic.startsWith("1f8b")
        ? new BufferedInputStream(new Gunzipped(bytes), BUFFER_BYTES)
        : bytes;
  }

  private static byte[] peek(BufferedInputStream bytes) throws IOException {
    bytes.mark(4);
    byte[] first = bytes.readNBytes(4);
    bytes.reset();
    return first;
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

  private final class Counted extends FilterInputStream {
    private long total;

    Counted(InputStream in) {
      super(in);
    }

    @Override
    public int read(byte[] into, int at, int most) throws IOException {
      int count = in.read(into, at, most);
      total += Math.max(0, count);
      readBytes = total;
      return count;
    }

    /** A pipe that was opened by its name fails when it is asked. */
    @Override
    public int available() {
      return 0;
    }
  }

  /** A log that is packed while it is written has no proper end. */
  private final class Gunzipped extends GZIPInputStream {
    Gunzipped(InputStream in) throws IOException {
      super(in, BUFFER_BYTES);
    }

    @Override
    public int read(byte[] into, int at, int most) throws IOException {
      try {
        return super.read(into, at, most);
      } catch (EOFException early) {
        isCutOff = true;
        return -1;
      }
    }
  }
}
