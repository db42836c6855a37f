package org.gpuacct.importer.log;

import java.io.IOException;
import java.io.Reader;

/**
 * Closes the quote of a list such as {@code "[0, 0} at its line's end, where a tool was killed, so
 * that it costs only that line.
 */
final class TornLists extends Reader {
  private final Reader text;
  private final char[] buffer = new char[8_192];
  private int position;
  private int end;
  private char previous;
  private boolean isInList;

  TornLists(Reader text) {
    this.text = text;
  }

  @Override
  public int read(char[] into, int offset, int length) throws IOException {
    if (position == end) {
      position = 0;
      end = Math.max(0, text.read(buffer));
    }
    int count = 0;
    while (count < length && position < end) {
      char next =
          isInList && (buffer[position] == '\n' || buffer[position] == '\r')
              ? '"'
              : buffer[position++];
      isInList = isInList ? next != '"' : previous == '"' && next == '[';
      previous = next;
      into[offset + count++] = next;
    }
    return end == 0 ? -1 : count;
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
