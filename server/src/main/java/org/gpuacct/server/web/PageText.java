package org.gpuacct.server.web;

import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.JobReport;
import org.jspecify.annotations.Nullable;

/** What the templates word alike. {@link Units} has the figures. */
public final class PageText {
  private static final DateTimeFormatter UTC =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm 'UTC'", Locale.ROOT)
          .withZone(java.time.ZoneOffset.UTC);

  private PageText() {}

  /** For a browser without scripts. */
  public static String utc(Instant time) {
    return UTC.format(time);
  }

  public static String hours(@Nullable Double seconds) {
    return Units.hours(
        seconds, seconds == null || seconds == 0 ? 36_000 : Math.max(3_600, seconds));
  }

  /** A job's own page, which stays its own when the scheduler uses the id again. */
  public static String link(JobReport job) {
    return "job?record_id=" + job.recordId();
  }

  public static String link(String job, @Nullable Integer attempt, @Nullable String cluster) {
    return "job"
        + QueryString.NONE.with("id", job).with("attempt", attempt).with("cluster", cluster).text();
  }

  public static String api(Route route) {
    return route.path().substring(1);
  }

  public static String words(String word) {
    return word.replace('_', ' ');
  }

  public static String gpu(GpuReport gpu) {
    return Units.text(gpu.node()) + " GPU " + gpu.label();
  }

  /** To follow idle hours; empty if there are none to add. */
  public static String also(@Nullable Double seconds, String kind) {
    return seconds == null || seconds == 0 ? "" : "; " + hours(seconds) + " " + kind;
  }

  /** A page about one job or array, such as its sweep. */
  public static String about(String page, String id, @Nullable String cluster) {
    return page + QueryString.NONE.with("id", id).with("cluster", cluster).text();
  }
}
