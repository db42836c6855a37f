package org.gpuacct.importer.log;

/**
 * What a first reading of a log has shown, and a second has to go by.
 *
 * @param groupPosition of a column that tells GPUs of one index apart; negative for none
 * @param secondHourLine from which on a time that came twice means the later; 0 where the rows tell
 */
record SecondPassHints(int groupPosition, long secondHourLine) {
  static final SecondPassHints NONE = new SecondPassHints(-1, 0);
}
