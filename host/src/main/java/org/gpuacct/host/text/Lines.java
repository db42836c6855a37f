package org.gpuacct.host.text;

import java.io.IOException;
import java.io.Reader;
import org.jspecify.annotations.Nullable;

/** A text's lines, one at a time. */
public final class Lines {
  public static final int MAX_LENGTH = 4 << 20;

  private final TextInput input;
  private final Reader reader;
  private final char[] chars = new char[1 << 14];
  private int count;
  private int at;
  private boolean followsReturn;
  private boolean isEnded = true;
  private long number;

  public Lines(TextInput input) {
    this(input, input.reader());
  }

  /** Those of a part of it, such as its head. */
  public Lines(TextInput input, Reader reader) {
    this.input = input;
    this.reader = reader;
  }

  /** Null after the last. */
  public @Nullable String next() {
    StringBuilder line = new StringBuilder();
    while (at < count || fill()) {
      char c = chars[at++];
      boolean endsPair = followsReturn && c == '\n';
      followsReturn = c == '\r';
      if (c == '\r' || (c == '\n' && !endsPair)) {
        number++;
        return line.toString();
      }
      // A crash leaves runs of zeros in a file, and joining files leaves their byte-order marks.
      if (c != 0 && c != '\n' && c != '\uFEFF' && line.append(c).length() > MAX_LENGTH) {
        throw input.refusal(
            "has more than the limit of "
                + MAX_LENGTH
                + " characters in line "
                + (number + 1)
                + "; check that it is the right file, or take that line out");
      }
    }
    if (line.isEmpty()) {
      return null;
    }
    isEnded = false;
    number++;
    return line.toString();
  }

  /** Of the latest line, from 1. */
  public long number() {
    return number;
  }

  /** False for a last line with no line break, which may have been cut off. */
  public boolean isEnded() {
    return isEnded;
  }

  private boolean fill() {
    try {
      count = reader.read(chars);
    } catch (IOException e) {
      throw input.unreadable(e);
    }
    at = 0;
    return count > 0;
  }
}
