package org.gpuacct.server.mailreports;

import java.time.DayOfWeek;
import org.jspecify.annotations.Nullable;

/**
 * Which reports a site wants mailed, and its own text for them.
 *
 * @param digestDay null for no digest
 */
public record MailReportSettings(
    JobEnd jobEnd,
    String jobEndText,
    @Nullable DayOfWeek digestDay,
    String digestText,
    boolean mailsMonths) {
  /** Which jobs' owners get a report. */
  public enum JobEnd {
    NEVER,
    FINDINGS,
    ALWAYS
  }
}
