package org.gpuacct.host.text;

import java.util.Optional;

/** An account of the lines of a file that could not be read. */
public final class SkippedLines {
  private static final int SHOWN_LENGTH = 80;

  private final TextInput input;
  private long count;
  private String first = "";

  public SkippedLines(TextInput input) {
    this.input = input;
  }

  public void add(long line, String reason) {
    if (count++ == 0) {
      first = "line " + line + " (" + reason + ")";
    }
  }

  public void add(long line, BadLine fault, String text) {
    add(
        line,
        fault.getMessage()
            + ": "
            + text.substring(0, Math.min(text.length(), SHOWN_LENGTH)).strip());
  }

  public long count() {
    return count;
  }

  /** Empty if nothing was left out. */
  public Optional<String> inWords() {
    String lines =
        count == 0 ? "" : "skipped " + (count == 1 ? "" : count + " lines, first ") + first;
    String end =
        input.isCutOff() ? (lines.isEmpty() ? "" : "; ") + "its packed data ends early" : "";
    return Optional.of(lines + end).filter(text -> !text.isEmpty());
  }
}
