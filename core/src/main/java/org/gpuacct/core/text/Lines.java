package org.gpuacct.core.text;

import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A text's lines, one at a time, and an account of those that could not be read. */
public final class Lines {
  public static final int MAX_LENGTH = 4 << 20;
  private static final int SHOWN_LENGTH = 80;

  private final TextInput input;
  private final char[] chars = new char[1 << 15];

  /** Text, and not the characters, since the JVM searches that many times faster. */
  private String rest = "";

  private int at;
  private boolean followsReturn;
  private boolean isEnded = true;
  private long number;
  private long skippedCount;
  private String firstSkipped = "";

  public Lines(TextInput input) {
    this.input = input;
  }

  /** Null after the last. */
  public @Nullable String next() {
    int end = rest.indexOf('\n', at);
    if (end < 0) {
      return nextAcrossBuffers();
    }
    String line = rest.substring(at, end);
    at = end + 1;
    number++;
    return line;
  }

  /** Of the latest line, from 1. */
  public long number() {
    return number;
  }

  /** False for a last line with no line break, which may have been cut off. */
  public boolean isEnded() {
    return isEnded;
  }

  public void skip(long line, String reason) {
    if (skippedCount++ == 0) {
      firstSkipped = "line " + line + " (" + reason + ")";
    }
  }

  public void skip(long line, BadLine fault, String text) {
    skip(
        line,
        fault.getMessage()
            + ": "
            + text.substring(0, Math.min(text.length(), SHOWN_LENGTH)).strip());
  }

  public long skippedCount() {
    return skippedCount;
  }

  /** In words, if anything was left out. */
  public Optional<String> skipped() {
    String lines =
        skippedCount == 0
            ? ""
            : "skipped "
                + (skippedCount == 1 ? "" : skippedCount + " lines, first ")
                + firstSkipped;
    String end =
        input.isCutOff() ? (lines.isEmpty() ? "" : "; ") + "its packed data ends early" : "";
    return Optional.of(lines + end).filter(text -> !text.isEmpty());
  }

  private @Nullable String nextAcrossBuffers() {
    StringBuilder line = new StringBuilder(rest.substring(at));
    at = 0;
    while (fill()) {
      int end = rest.indexOf('\n');
      line.append(rest, 0, end < 0 ? rest.length() : end);
      if (line.length() > MAX_LENGTH) {
        throw input.refusal(
            "has more than the limit of "
                + MAX_LENGTH
                + " characters in line "
                + (number + 1)
                + "; check that it is the right file, or take that line out");
      }
      if (end >= 0) {
        at = end + 1;
        number++;
        return line.toString();
      }
    }
    if (line.isEmpty()) {
      return null;
    }
    isEnded = false;
    number++;
    return line.toString();
  }

  /** A crash leaves runs of zeros in a file, and joining files leaves their byte-order marks. */
  private boolean fill() {
    try {
      int count = input.reader().read(chars);
      int from = count > 0 && followsReturn && chars[0] == '\n' ? 1 : 0;
      followsReturn = count > 0 && chars[count - 1] == '\r';
      rest =
          new String(chars, from, Math.max(0, count - from))
              .replace("\r\n", "\n")
              .replace('\r', '\n')
              .replace("\0", "")
              .replace("\uFEFF", "");
      return count >= 0;
    } catch (IOException e) {
      throw input.unreadable(e);
    }
  }
}
