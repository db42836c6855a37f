package org.gpuacct.server.mail;

import static java.util.Objects.requireNonNull;

import java.util.stream.Collectors;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.Units;

/** The parts of a message's text. Each ends in an empty line, or is empty. */
public final class Letter {
  private static final int WIDTH = 76;

  private Letter() {}

  public static String paragraph(String text) {
    return Units.wrapped("", text, WIDTH) + "\n";
  }

  public static String command(String purpose, String command) {
    return command.isEmpty() ? "" : paragraph(purpose) + "    " + Units.text(command) + "\n\n";
  }

  public static String verbatim(String text) {
    return text.isBlank() ? "" : text.stripTrailing() + "\n\n";
  }

  public static String findings(JobReport job) {
    return requireNonNull(job.findings()).stream()
        .map(finding -> finding.text(WIDTH) + "\n")
        .collect(Collectors.joining());
  }
}
