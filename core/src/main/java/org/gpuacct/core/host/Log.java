package org.gpuacct.core.host;

/** Messages, a line each on standard error. A logging library would cost memory on every node. */
public final class Log {
  private Log() {}

  public static void say(String message) {
    System.err.println("gpuacct: " + printable(message));
  }

  /** Someone else's text, without the characters that would steer a terminal or start a line. */
  public static String printable(String text) {
    StringBuilder safe = new StringBuilder();
    text.codePoints()
        .forEach(
            c ->
                safe.appendCodePoint(
                    switch (Character.getType(c)) {
                      case Character.CONTROL,
                          Character.FORMAT,
                          Character.LINE_SEPARATOR,
                          Character.PARAGRAPH_SEPARATOR ->
                          '?';
                      default -> c;
                    }));
    return safe.toString();
  }
}
