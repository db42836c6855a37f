package org.gpuacct.server.mail;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Collectors;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.JobReport;

/** The parts of a message's text. Each ends in an empty line, or is empty. */
public final class MessageText {
  private static final int WIDTH = 76;

  private MessageText() {}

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
    return findings(requireNonNull(job.findings()));
  }

  public static String findings(List<Finding> findings) {
    return findings.stream()
        .map(finding -> finding.text(WIDTH) + "\n")
        .collect(Collectors.joining());
  }
}
