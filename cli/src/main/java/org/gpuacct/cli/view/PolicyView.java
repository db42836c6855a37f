package org.gpuacct.cli.view;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Exemption;
import org.gpuacct.reports.PolicyEvent;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Table;

/** The rules, the jobs at risk, the exemptions and the audit log. As CSV, the log alone. */
public record PolicyView(int width) {

  public String render(PolicyReport policy, Format format) {
    return format.render(
        policy,
        PolicyEvent.class,
        policy.log(),
        () ->
            alarms(policy)
                + rules(policy)
                + (policy.rules().isEmpty()
                    ? ""
                    : policy.atRisk().isEmpty()
                        ? "\nNo job that you may see is at risk.\n"
                        : "\nAt risk\n" + risks(policy.atRisk()))
                + section("Exemptions", policy.exemptions(), PolicyView::exemption)
                + section("Log", policy.log(), PolicyView::event)
                + section("Not delivered", policy.deliveries(), PolicyView::delivery));
  }

  String paragraph(String lead, String text) {
    return Units.wrapped(lead, text, width - 1);
  }

  private String alarms(PolicyReport policy) {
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

  private String rules(PolicyReport policy) {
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

  private String risks(List<PolicyReport.Risk> risks) {
    return new Table<PolicyReport.Risk>()
        .cluster(PolicyReport.Risk::cluster)
        .text("JOB", PolicyReport.Risk::job)
        .text("NAME", risk -> Units.shortened(risk.name(), JobList.NAME_WIDTH))
        .text("USER", PolicyReport.Risk::user)
        .text("RULE", PolicyReport.Risk::rule)
        .figure("IDLE GPUS", risk -> risk.idleGpus() + " of " + risk.gpuCount())
        .figure("FOR", risk -> Units.span(risk.idleSeconds()))
        .text("ACTION", risk -> (risk.enforced() ? "" : "would ") + Units.text(risk.action()))
        .figure(
            "IN", risk -> risk.dueSeconds() == null ? Units.UNKNOWN : Units.span(risk.dueSeconds()))
        .text("STATUS", risk -> Units.shortened(risk.status(), 40))
        .text("RESTS ON", PolicyReport.Risk::restsOn)
        .expendable("NAME", "IDLE GPUS", "RULE")
        .render(risks, width);
  }

  private <T> String section(String title, List<T> items, Function<T, String> line) {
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
