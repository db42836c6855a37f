package org.gpuacct.host.text;

import static java.util.Objects.requireNonNullElse;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.FilterReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.SequenceReader;
import org.gpuacct.model.Failure;

/**
 * A user's file or standard input as text: gzipped or not, and of any size. It is UTF-8 unless a
 * byte-order mark says otherwise.
 */
public final class TextInput implements AutoCloseable {
  /** No text has it. It stands for bytes that could not be decoded, where those are let through. */
  public static final String UNDECODED = "\uFFFF";

  private static final Path STANDARD = Path.of("-");
  private static final int HEAD_CHARS = 1 << 18;
  private static final int SMALL_FILE_CHARS = 1 << 20;
  private static final int BUFFER_BYTES = 1 << 16;
  private static final Map<String, String> PACKED =
      Map.of(
          "504b0304", "a workbook or a zip archive; save it as CSV, or unpack it",
          "d0cf11e0", "a workbook; save it as CSV",
          "fd377a58", "packed with xz; pipe it in through xzcat, with - as its name",
          "28b52ffd", "packed with zstd; pipe it in through zstdcat, with - as its name",
          "425a6839", "packed with bzip2; pipe it in through bzcat, with - as its name");

  private final Path file;
  private final Reader rest;
  private final Reader reader;
  private final String head;
  private volatile long readBytes;
  private boolean isCutOff;
  private char last;

  /** The name {@code -} stands for standard input. What cannot be decoded is refused. */
  public TextInput(Path file) {
    this(file, CodingErrorAction.REPORT);
  }

  private TextInput(Path file, CodingErrorAction onUndecodable) {
    this.file = file;
    try {
      rest =
          new Watched(
              decoded(
                  unpacked(file.equals(STANDARD) ? System.in : Files.newInputStream(file)),
                  onUndecodable));
      StringWriter start = new StringWriter();
      IOUtils.copyLarge(rest, start, 0, HEAD_CHARS);
      head = start.toString();
      reader = new SequenceReader(new StringReader(head), rest);
    } catch (IOException e) {
      throw unreadable(e);
    }
    if (head.matches("(?s)\0?([^\0]\0){4}.*")) {
      throw refusal(
          "has a zero byte beside each letter, as UTF-16 without its byte-order mark has; save it as UTF-8");
    }
  }

  /**
   * For a scheduler's records, where PBS and Univa's Grid Engine write bytes that are no text. The
   * caller refuses what it would keep that has {@link #UNDECODED}.
   */
  public static TextInput withStrayBytes(Path file) {
    return new TextInput(file, CodingErrorAction.REPLACE);
  }

  /** All of a short file, such as a secret or a key, without the blanks around it. */
  public static String ofSmallFile(Path file) {
    return new TextInput(file).whole(SMALL_FILE_CHARS).strip();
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

  /** Whether it goes on after its head. */
  public boolean isLong() {
    return head.length() == HEAD_CHARS;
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
  public Optional<TextInput> again() {
    return sizeBytes(file) > 0 ? Optional.of(withStrayBytes(file)) : Optional.empty();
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

  /** Once all is read: false if its last line has no line break, and so may have been cut off. */
  public boolean isEnded() {
    return last == '\n' || last == '\r';
  }

  /** Takes the place, such as " in line 3", or the empty text. */
  public Failure undecodable(String where) {
    return refusal(
        "is not UTF-8 text"
            + where
            + "; save it as UTF-8, or convert it with `iconv -f windows-1252 -t utf-8`");
  }

  /** Takes the rest of a sentence that starts with its name. */
  public Failure refusal(String sentence) {
    return new Failure(name() + " " + sentence);
  }

  public Failure unreadable(IOException fault) {
    if (fault instanceof CharacterCodingException) {
      return undecodable(again().map(again -> " in line " + again.firstUndecodedLine()).orElse(""));
    }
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
      rest.close();
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private long firstUndecodedLine() {
    try (TextInput _ = this) {
      Lines lines = new Lines(this);
      String line = lines.next();
      while (line != null && !line.contains(UNDECODED)) {
        line = lines.next();
      }
      return lines.number();
    }
  }

  private static Reader decoded(InputStream bytes, CodingErrorAction onUndecodable)
      throws IOException {
    BOMInputStream text =
        BOMInputStream.builder()
            .setInputStream(bytes)
            .setByteOrderMarks(
                ByteOrderMark.UTF_8,
                ByteOrderMark.UTF_16LE,
                ByteOrderMark.UTF_16BE,
                ByteOrderMark.UTF_32LE,
                ByteOrderMark.UTF_32BE)
            .get();
    return new InputStreamReader(
        text,
        Charset.forName(requireNonNullElse(text.getBOMCharsetName(), "UTF-8"))
            .newDecoder()
            .onMalformedInput(onUndecodable)
            .replaceWith(UNDECODED));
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

  private final class Watched extends FilterReader {
    Watched(Reader in) {
      super(in);
    }

    @Override
    public int read(char[] into, int at, int most) throws IOException {
      int count = in.read(into, at, most);
      last = count > 0 ? into[at + count - 1] : last;
      return count;
    }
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
