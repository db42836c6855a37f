package org.gpuacct.core.text;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.gpuacct.core.Failure;
import org.jspecify.annotations.Nullable;

/** A text's lines, one at a time, and an account of those that could not be read. */
public final class Lines {
  public static final int MAX_LENGTH = 4 << 20;
  private static final int SHOWN_LENGTH = 80;
  private static final int BUFFER_CHARS = 1 << 18;

  /** From then on another thread reads, unpacks and decodes. Most files end before. */
  private static final int BUFFERS_READ_ALONE = 32;

  /** Reads lines of a form that it expects where they stand, which spares making a text of each. */
  public interface Shortcut {
    /**
     * Returns where the line's end is, or a negative number to leave the line to {@link #next}. It
     * must stop at the first character below a tab.
     */
    int read(char[] chars, int from, long number);
  }

  private final TextInput input;

  /** A zero follows those that have been read. */
  private char[] chars = new char[BUFFER_CHARS + 1];

  private char[] spare = new char[BUFFER_CHARS + 1];
  private @Nullable CompletableFuture<Integer> ahead;
  private int buffers;

  private int count;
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
    StringBuilder line = new StringBuilder();
    while (at < count || fill()) {
      int from = at;
      while (chars[at] > '\r' && chars[at] != '\uFEFF') {
        at++;
      }
      if (line.append(chars, from, at - from).length() > MAX_LENGTH) {
        throw input.refusal(
            "has more than the limit of "
                + MAX_LENGTH
                + " characters in line "
                + (number + 1)
                + "; check that it is the right file, or take that line out");
      }
      boolean mayEndPair = followsReturn && at == from;
      char stop = at < count ? chars[at++] : 0;
      followsReturn = stop == '\r';
      if (stop == '\r' || (stop == '\n' && !mayEndPair)) {
        number++;
        return line.toString();
      }
      // A crash leaves runs of zeros in a file, and joining files leaves their byte-order marks.
      if (stop != 0 && stop != '\n' && stop != '\uFEFF') {
        line.append(stop);
      }
    }
    if (line.isEmpty()) {
      return null;
    }
    isEnded = false;
    number++;
    return line.toString();
  }

  /** Hands over the next lines for as long as they are taken. */
  public void offer(Shortcut shortcut) {
    while (true) {
      int end = shortcut.read(chars, followsReturn && chars[at] == '\n' ? at + 1 : at, number + 1);
      if (end < 0) {
        return;
      }
      followsReturn = chars[end] == '\r';
      at = end + 1;
      number++;
    }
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

  private boolean fill() {
    try {
      count = ahead == null ? read(spare) : ahead.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof Failure failure ? failure : e;
    }
    char[] used = chars;
    chars = spare;
    spare = used;
    at = 0;
    ahead =
        count > 0 && ++buffers > BUFFERS_READ_ALONE
            ? CompletableFuture.supplyAsync(() -> read(used))
            : null;
    return count > 0;
  }

  private int read(char[] into) {
    try {
      int total = TextInput.fill(input.reader(), into, BUFFER_CHARS);
      into[total] = 0;
      return total;
    } catch (IOException e) {
      throw input.unreadable(e);
    }
  }
}
