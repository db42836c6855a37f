package org.gpuacct.cli.plot;

/**
 * How curves are told apart: by colour, in braille dots, or else by a letter or digit each.
 *
 * @param colour whether the terminal takes escape codes
 */
record CurveStyle(boolean colour, boolean unicode) {
  static final int MAX_CURVES = 16;

  /** Of the 256 colours, those that differ most on dark and on light. */
  private static final int[] PALETTE = {
    33, 208, 35, 170, 178, 160, 44, 244, 99, 130, 112, 211, 24, 186, 90, 117
  };

  /** The bit of each dot of a braille cell, by column and row. */
  private static final int[][] DOTS = {{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}};

  int dotsAcross() {
    return usesBraille() ? 2 : 1;
  }

  int dotsDown() {
    return usesBraille() ? 4 : 1;
  }

  int bit(int x, int y) {
    return DOTS[x % dotsAcross()][y % dotsDown()];
  }

  String cell(int curve, char mark, int dots) {
    return painted(curve, usesBraille() ? Character.toString(0x2800 + dots) : String.valueOf(mark));
  }

  String legendKey(int curve, char mark) {
    return painted(curve, usesBraille() ? "━━" : "" + mark + mark);
  }

  /** The axes' characters: upright, upright with a tick, corner, level, level with a tick. */
  String frame() {
    return unicode ? "│┤└─┬" : "|++-+";
  }

  private boolean usesBraille() {
    return colour && unicode;
  }

  private String painted(int curve, String text) {
    return colour ? "\033[38;5;" + PALETTE[curve] + "m" + text + "\033[0m" : text;
  }
}
