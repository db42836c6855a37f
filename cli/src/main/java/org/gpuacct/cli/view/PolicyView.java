package org.gpuacct.cli.view;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.gpuacct.core.report.Exemption;
import org.gpuacct.core.report.PolicyEvent;
import org.gpuacct.core.report.PolicyReport;
import org.gpuacct.core.report.Table;
import org.gpuacct.core.report.Units;

/** The rules, the jobs at risk, the exemptions and the audit log. As CSV, the log alone. */
public final class PolicyView {
  private PolicyView() {}

  public static String render(PolicyReport policy, Format format) {
    return switch (format) {
      case JSON -> Json.write(policy);
      case CSV ->
          Json.csv(
              new PolicyEvent(
                  Instant.EPOCH, null, null, null, null, null, "", null, false, null, ""),
              policy.log());
      case TABLE ->
          alarms(policy)
              + rules(policy)
              + (policy.rules().isEmpty()
                  ? ""
                  : policy.atRisk().isEmpty()
                      ? "\nNo job that you may see is at risk.\n"
                      : "\nAt risk\n" + risks(policy.atRisk()))
              + section("Exemptions", policy.exemptions(), PolicyView::exemption)
              + section("Log", policy.log(), PolicyView::event)
              + section("Not delivered", policy.deliveries(), PolicyView::delivery);
    };
  }

  static String paragraph(String lead, String text) {
    return Units.wrapped(lead, text, Terminal.OUT.lineLimit() - 1);
  }

  private static String alarms(PolicyReport policy) {
    return (policy.tripped() == null
            ? ""
            : paragraph(
                    "",
                    "STOPPED since "
                        + Units.minute(policy.tripped())
                        + ", by the cap on actions or an admin. Nobody is warned or stopped until an admin runs `gpuacct policy resume`.")
                + "\n")
        + (policy.refusedConfiguration() == null
            ? ""
            : paragraph(
                    "",
                    "These are the rules from before the last change, since "
                        + policy.refusedConfiguration())
                + "\n");
  }

  private static String rules(PolicyReport policy) {
    if (policy.rules().isEmpty()) {
      return "No rule is set. `gpuacct policy simulate --window 4h` shows what one would do.\n";
    }
    return "Rules\n"
        + policy.rules().stream()
            .map(
                rule ->
                    paragraph(
                        "* ",
                        rule.name()
                            + (rule.enforce() ? ": " : " (only records): ")
                            + rule.description()
                            + "."))
            .collect(Collectors.joining())
        + paragraph(
            "",
            "At most "
                + Units.count(policy.maxActionsPerHour(), "job")
                + " an hour are stopped. Owners can snooze a job for "
                + Units.span(policy.maxSnoozeSeconds())
                + " in all.");
  }

  private static String risks(List<PolicyReport.Risk> risks) {
    Table<PolicyReport.Risk> table = new Table<>();
    if (risks.stream().map(PolicyReport.Risk::cluster).distinct().count() > 1) {
      table.text("CLUSTER", risk -> Units.text(risk.cluster()));
    }
    return table
        .text("JOB", risk -> Units.text(risk.job()))
        .text("NAME", risk -> Units.shortened(risk.name(), JobList.NAME_WIDTH))
        .text("USER", risk -> Units.text(risk.user()))
        .text("RULE", risk -> Units.text(risk.rule()))
        .figure("IDLE GPUS", risk -> risk.idleGpus() + " of " + risk.gpuCount())
        .figure("FOR", risk -> Units.span(risk.idleSeconds()))
        .text("ACTION", risk -> (risk.enforced() ? "" : "would ") + Units.text(risk.action()))
        .figure(
            "IN", risk -> risk.dueSeconds() == null ? Units.UNKNOWN : Units.span(risk.dueSeconds()))
        .text("STATUS", risk -> Units.shortened(risk.status(), 40))
        .text("RESTS ON", PolicyReport.Risk::restsOn)
        .fit(risks, Terminal.OUT.lineLimit(), List.of("NAME", "IDLE GPUS", "RULE"))
        .render(risks);
  }

  private static <T> String section(String title, List<T> items, Function<T, String> line) {
    return items.isEmpty()
        ? ""
        : "\n"
            + title
            + "\n"
            + items.stream()
                .map(item -> paragraph("* ", line.apply(item)))
                .collect(Collectors.joining());
  }

  private static String exemption(Exemption one) {
    return (one.id() == null ? "" : "Number " + one.id() + ": ")
        + one.describeJobs()
        + (one.until() == null ? "" : ", until " + Units.minute(one.until()))
        + ", by "
        + one.by()
        + ": "
        + one.reason();
  }

  private static String event(PolicyEvent event) {
    return Units.minute(event.time())
        + " "
        + (event.job() == null ? "" : "job " + event.job() + " of " + event.user() + " ")
        + event.what()
        + ": "
        + event.text();
  }

  private static String delivery(PolicyReport.Delivery one) {
    return Units.minute(one.added())
        + " "
        + one.channel()
        + " to "
        + requireNonNullElse(one.user(), "the admin")
        + ", \""
        + one.subject()
        + "\": "
        + one.error()
        + " ("
        + one.tries()
        + (one.tries() == 1 ? " try; " : " tries; ")
        + (one.nextTry() == null ? "given up)" : "next at " + Units.minute(one.nextTry()) + ")");
  }
}
