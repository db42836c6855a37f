package org.gpuacct.cli.config;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.gpuacct.core.Action;
import org.gpuacct.core.RunningSum;
import org.gpuacct.core.advice.AdviceSettings;
import org.gpuacct.core.report.Exemption;
import org.gpuacct.core.report.Units;
import org.gpuacct.core.text.WrittenTime;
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
      ConfigFile file, long intervalMs, AdviceSettings advice, MailSettings mail) {
    List<Rule> rules = new ArrayList<>();
    for (ConfigFile table : file.tables("policy")) {
      Rule rule = rule(table, intervalMs);
      if (rules.stream().anyMatch(other -> other.name().equalsIgnoreCase(rule.name()))) {
        throw table.wrong("policy.name", "a name that no other rule has");
      }
      rules.add(rule);
    }
    return new PolicySettings(
        rules,
        file.tables("exempt").stream().map(PolicyConfig::exemption).toList(),
        file.number("enforcement.max_actions_per_hour", 1, 1_000_000).orElse(10L).intValue(),
        file.spanMs("enforcement.max_snooze", 0, YEAR_SECONDS).orElse(8 * 3_600_000L),
        advice.stallPowerPct(),
        mail.mainChannel(),
        file.paragraphs("notify.warning_text"),
        file.paragraphs("notify.action_text"));
  }

  private static Rule rule(ConfigFile table, long intervalMs) {
    long windowMs =
        table
            .spanMs("policy.window", 0, YEAR_SECONDS)
            .orElseThrow(() -> table.wrong("policy.window", "a time such as \"4h\""));
    if (windowMs < intervalMs) {
      throw table.wrong(
          "policy.window",
          "at least agent.interval, which is "
              + Units.span(intervalMs / 1e3)
              + "; a bare number means seconds");
    }
    double belowPct = table.percent("policy.below_pct").orElse(RunningSum.IDLE_BELOW_PCT);
    if (belowPct == 0 || belowPct == 100) {
      throw table.wrong(
          "policy.below_pct", "above 0 and below 100; 1 finds the GPUs that are not used");
    }
    Action action =
        table
            .word("policy.action", Action.class)
            .orElseThrow(
                () -> table.wrong("policy.action", "one of notify, hold, requeue, cancel"));
    return new Rule(
        table
            .text("policy.name")
            .filter(name -> name.matches("[\\w.-]{1,40}"))
            .orElseThrow(
                () ->
                    table.wrong(
                        "policy.name", "1 to 40 letters, digits, dots, dashes and underscores")),
        windowMs,
        table.word("policy.from", From.class).orElse(From.ANY) == From.START,
        belowPct,
        table
            .parsed(
                "policy.idle_gpus",
                "\"all\", \"any\", a number, or a share such as \"50%\"",
                PolicyConfig::quorum)
            .orElse(Rule.Quorum.ALL),
        table.spanMs("policy.grace", 0, YEAR_SECONDS).orElse(0L),
        reach(table),
        warningsMs(table, windowMs, action),
        action,
        table.word("policy.if_not_rerunnable", Fallback.class).orElse(Fallback.NOTIFY)
            == Fallback.CANCEL,
        table.flag("policy.stop_unrequested").orElse(false),
        table.flag("policy.owner_may_release").orElse(false),
        table.flag("policy.enforce").orElse(false),
        table.paragraphs("policy.text"));
  }

  private static List<Long> warningsMs(ConfigFile table, long windowMs, Action action) {
    List<Long> leadsMs =
        table.list("policy.warn").stream()
            .map(
                text ->
                    ConfigFile.spanMs(text)
                        .filter(ms -> ms > 0 && ms < windowMs)
                        .orElseThrow(
                            () ->
                                table.wrong(
                                    "policy.warn",
                                    "how long before the action to warn: more than 0, and less than the window of "
                                        + Units.span(windowMs / 1e3))))
            .distinct()
            .sorted(Comparator.reverseOrder())
            .toList();
    if (action == Action.NOTIFY && !leadsMs.isEmpty()) {
      throw table.fault(
          "policy.warn",
          "warns of a mere notice; remove warn, or choose an action that stops the job");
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

  private static Rule.Reach reach(ConfigFile table) {
    int least = table.number("policy.min_gpus", 1, MAX_GPUS).orElse(1L).intValue();
    return new Rule.Reach(
        names(table, "policy.cluster"),
        names(table, "policy.partition"),
        names(table, "policy.qos"),
        names(table, "policy.account"),
        least,
        table
            .number("policy.max_gpus", least, MAX_GPUS)
            .map(Long::intValue)
            .orElse(Integer.MAX_VALUE),
        table.flag("policy.interactive").orElse(null));
  }

  /** An empty list reads as none, and would mean all. */
  private static List<String> names(ConfigFile table, String key) {
    if (table.values().containsKey(key) && table.list(key).isEmpty()) {
      throw table.wrong(key, "one name or more, or be left out for all");
    }
    return table.list(key);
  }

  private static Exemption exemption(ConfigFile table) {
    Exemption exemption =
        new Exemption(
            null,
            table.text("exempt.cluster").orElse(null),
            table.text("exempt.user").orElse(null),
            table.text("exempt.account").orElse(null),
            table.text("exempt.partition").orElse(null),
            table.text("exempt.job").orElse(null),
            table.percent("exempt.memory_above_pct").orElse(null),
            table
                .text("exempt.reason")
                .orElseThrow(() -> table.wrong("exempt.reason", "a few words on why")),
            table
                .parsed(
                    "exempt.until",
                    "a date such as \"2026-03-01\" or \"2026-03-01 12:00\"",
                    text -> WrittenTime.typed(text, ZoneId.systemDefault()))
                .orElse(null),
            "the configuration");
    exemption
        .fault()
        .ifPresent(
            fault -> {
              throw table.fault("exempt", fault);
            });
    return exemption;
  }
}
