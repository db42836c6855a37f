package org.gpuacct.server.mailreports;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.gpuacct.model.Units;
import org.gpuacct.reports.BudgetStatus;
import org.gpuacct.server.mail.MessageText;
import org.gpuacct.server.query.CentreReports;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Scope;
import org.jspecify.annotations.Nullable;

/**
 * Tells an account's managers, once, that its budget is nearly used. With none, it tells the
 * admins.
 */
public record BudgetMails(CentreReports centre, Supplier<Map<String, Set<AccountId>>> managers) {
  private static final long POLL_MS = 10 * 60_000;
  private static final BigDecimal NEARLY = new BigDecimal("0.9");

  public long turn() {
    long nowMs = centre.clocks().wallMs();
    for (BudgetStatus budget :
        centre.budgets(AttemptFilter.all(Scope.ALL).during(nowMs - 1, nowMs))) {
      // A budget that has been raised is worth another mail.
      String topic =
          String.join(
              " ",
              "budget",
              budget.account(),
              Units.text(budget.cluster()),
              budget.since().toString(),
              budget.budget().stripTrailingZeros().toPlainString(),
              budget.unit());
      if (budget.used().compareTo(budget.budget().multiply(NEARLY)) >= 0
          && centre.database().read(tables -> tables.messages().latest(topic, 0)).isEmpty()) {
        List<MessageTable.Message> messages =
            managers.get().entrySet().stream()
                .filter(
                    manager ->
                        manager.getValue().stream()
                            .anyMatch(id -> id.matches(budget.account(), budget.cluster())))
                .map(manager -> message(topic, manager.getKey(), budget))
                .toList();
        centre
            .database()
            .write(
                tables ->
                    (messages.isEmpty() ? List.of(message(topic, null, budget)) : messages)
                        .forEach(message -> tables.messages().add(message, nowMs)));
      }
    }
    return POLL_MS;
  }

  private static MessageTable.Message message(
      String topic, @Nullable String user, BudgetStatus budget) {
    return new MessageTable.Message(
        topic,
        "budget",
        user,
        "The GPU budget of "
            + budget.account()
            + " is "
            + (budget.left().signum() > 0 ? "nearly " : "")
            + "used up",
        MessageText.paragraph(
                "Please look at what "
                    + budget.account()
                    + " has spent. "
                    + budget.text()
                    + " No job is stopped for this.")
            + MessageText.command(
                "See who used it:",
                "gpuacct bill --by user --account " + Units.shellWord(budget.account())));
  }
}
