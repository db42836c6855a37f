package org.gpuacct.app.config;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.gpuacct.host.text.WrittenTime;
import org.gpuacct.model.Action;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Exemption;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.policy.PolicySettings;
import org.gpuacct.server.policy.Rule;

/** Reads the policy, and refuses a rule that cannot be right, with its line. */
final class PolicyConfig {
  private static final long YEAR_SECONDS = 365 * 86_400;
  private static final int MAX_GPUS = 1_000_000;

  private enum From {
    ANY,
    START
  }

  private enum Fallback {
    NOTIFY,
    CANCEL
  }

  private PolicyConfig() {}

  static PolicySettings read(
      Sections file, long intervalMs, AdviceSettings advice, MailSettings mail) {
    List<Rule> rules = new ArrayList<>();
    for (Sections.Policy table : file.policy()) {
      Rule rule = rule(table, intervalMs);
      if (rules.stream().anyMatch(other -> other.name().equalsIgnoreCase(rule.name()))) {
        throw table.name().wrong("a name that no other rule has");
      }
      rules.add(rule);
    }
    return new PolicySettings(
        rules,
        file.exempt().stream().map(PolicyConfig::exemption).toList(),
        file.enforcement().maxActionsPerHour().number(1, 1_000_000).orElse(10L).intValue(),
        file.enforcement().maxSnooze().spanMs(0, YEAR_SECONDS).orElse(8 * 3_600_000L),
        advice.stallPowerPct(),
        mail.mainChannel(),
        file.notices().warningText().paragraphs(),
        file.notices().actionText().paragraphs());
  }

  private static Rule rule(Sections.Policy table, long intervalMs) {
    long windowMs =
        table
            .window()
            .spanMs(0, YEAR_SECONDS)
            .orElseThrow(() -> table.window().wrong("a time such as \"4h\""));
    if (windowMs < intervalMs) {
      throw table
          .window()
          .wrong(
              "at least agent.interval, which is "
                  + Units.span(intervalMs / 1e3)
                  + "; a bare number means seconds");
    }
    double belowPct = table.belowPct().percent().orElse(RunningSum.IDLE_BELOW_PCT);
    if (belowPct == 0 || belowPct == 100) {
      throw table.belowPct().wrong("above 0 and below 100; 1 finds the GPUs that are not used");
    }
    Action action =
        table
            .action()
            .word(Action.class)
            .orElseThrow(() -> table.action().wrong("one of notify, hold, requeue, cancel"));
    return new Rule(
        table
            .name()
            .text()
            .filter(name -> name.matches("[\\w.-]{1,40}"))
            .orElseThrow(
                () -> table.name().wrong("1 to 40 letters, digits, dots, dashes and underscores")),
        windowMs,
        table.from().word(From.class).orElse(From.ANY) == From.START,
        belowPct,
        table
            .idleGpus()
            .parsed("\"all\", \"any\", a number, or a share such as \"50%\"", PolicyConfig::quorum)
            .orElse(Rule.Quorum.ALL),
        table.grace().spanMs(0, YEAR_SECONDS).orElse(0L),
        reach(table),
        warningsMs(table, windowMs, action),
        action,
        table.ifNotRerunnable().word(Fallback.class).orElse(Fallback.NOTIFY) == Fallback.CANCEL,
        table.stopUnrequested().flag().orElse(false),
        table.stopServices().flag().orElse(false),
        table.ownerMayRelease().flag().orElse(false),
        table.enforce().flag().orElse(false),
        table.text().paragraphs());
  }

  private static List<Long> warningsMs(Sections.Policy table, long windowMs, Action action) {
    List<Long> leadsMs =
        table.warn().list().stream()
            .map(
                text ->
                    Setting.spanMs(text)
                        .filter(ms -> ms > 0 && ms < windowMs)
                        .orElseThrow(
                            () ->
                                table
                                    .warn()
                                    .wrong(
                                        "how long before the action to warn: more than 0, and less than the window of "
                                            + Units.span(windowMs / 1e3))))
            .distinct()
            .sorted(Comparator.reverseOrder())
            .toList();
    if (action == Action.NOTIFY && !leadsMs.isEmpty()) {
      throw table
          .warn()
          .fault("warns of a mere notice; remove warn, or choose an action that stops the job");
    }
    return leadsMs;
  }

  private static Optional<Rule.Quorum> quorum(String typed) {
    String text =
        typed.toLowerCase(Locale.ROOT).replace(" ", "").replace("all", "100%").replace("any", "1");
    if (text.matches("(100|[1-9]\\d?)%")) {
      return Optional.of(new Rule.Quorum(0, Integer.parseInt(text.replace("%", ""))));
    }
    return Optional.of(text)
        .filter(count -> count.matches("[1-9]\\d{0,5}"))
        .map(count -> new Rule.Quorum(Integer.parseInt(count), 0));
  }

  private static Rule.Reach reach(Sections.Policy table) {
    int least = table.minGpus().number(1, MAX_GPUS).orElse(1L).intValue();
    return new Rule.Reach(
        names(table.cluster()),
        names(table.partition()),
        names(table.qos()),
        names(table.account()),
        least,
        table.maxGpus().number(least, MAX_GPUS).map(Long::intValue).orElse(Integer.MAX_VALUE),
        table.interactive().flag().orElse(null));
  }

  /** An empty list reads as none, and would mean all. */
  private static List<String> names(Setting setting) {
    if (setting.isSet() && setting.list().isEmpty()) {
      throw setting.wrong("one name or more, or be left out for all");
    }
    return setting.list();
  }

  private static Exemption exemption(Sections.Exempt table) {
    Exemption exemption =
        new Exemption(
            null,
            table.cluster().text().orElse(null),
            table.user().text().orElse(null),
            table.account().text().orElse(null),
            table.partition().text().orElse(null),
            table.job().text().orElse(null),
            table.memoryAbovePct().percent().orElse(null),
            table.reason().text().orElseThrow(() -> table.reason().wrong("a few words on why")),
            table
                .until()
                .parsed(
                    "a date such as \"2026-03-01\" or \"2026-03-01 12:00\"",
                    text -> WrittenTime.typed(text, ZoneId.systemDefault()))
                .orElse(null),
            "the configuration");
    exemption
        .fault()
        .ifPresent(
            fault -> {
              throw table.user().fault(fault);
            });
    return exemption;
  }
}
