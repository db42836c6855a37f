package org.gpuacct.server.policy;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.model.Action;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.reports.Exemption;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.mail.MessageDispatcher;
import org.gpuacct.server.mail.MessageSender;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Scope;

/** The policy's parts on a real store, with a mailbox and a steward that does as it is told. */
final class PolicyFixture implements MessageSender {
  final List<MessageTable.Delivery> mails = new ArrayList<>();
  final Bench bench;
  final PolicyRequests requests;
  List<Rule> rules = List.of();
  List<Exemption> exemptions = List.of();
  int cap = 10;
  boolean isMailDown;
  private PolicyLoop watch;
  private OrderDispatcher orders;
  private MessageDispatcher dispatcher;

  PolicyFixture(Bench bench) {
    this.bench = bench;
    requests = new PolicyRequests(bench.database, this::settings, bench.clocks);
    restart();
  }

  static Rule rule(long windowMs, Action action, Long... warningsMs) {
    return new Rule(
        "idle",
        windowMs,
        false,
        1,
        Rule.Quorum.ALL,
        0,
        Rule.Reach.ALL,
        List.of(warningsMs),
        action,
        false,
        false,
        false,
        false,
        true,
        "");
  }

  PolicySettings settings() {
    return new PolicySettings(
        rules,
        exemptions,
        cap,
        3 * Bench.HOUR,
        30,
        MessageTable.Channel.MAIL,
        "Ask the helpdesk.",
        "");
  }

  void restart() {
    JobReviewer reviewer = new JobReviewer(() -> AdviceSettings.DEFAULT);
    watch = new PolicyLoop(bench.database, this::settings, reviewer, bench.clocks);
    orders = new OrderDispatcher(bench.database, this::settings, reviewer, bench.clocks);
    dispatcher =
        new MessageDispatcher(bench.database, MessageTable.Channel.MAIL, this, bench.clocks);
  }

  /** The steward may answer null, as one does that dies before its receipt. */
  void work(Function<StopOrder, StopOrder.Outcome> steward) {
    watch.turn();
    Optional<StopOrder> order = orders.exchange(new StopOrder.Request("c", List.of()));
    while (order.isPresent()) {
      long id = order.get().id();
      order =
          orders.exchange(
              new StopOrder.Request(
                  "c",
                  Stream.ofNullable(steward.apply(order.get()))
                      .map(outcome -> new StopOrder.Receipt(id, outcome, "no rights"))
                      .toList()));
    }
    while (dispatcher.turn() == 0) {
      // Until none is due.
    }
  }

  PolicyReport status(Scope scope) {
    return new PolicyStatus(bench.database, this::settings, Optional::empty, watch, bench.clocks)
        .report(AttemptFilter.all(scope), null, scope.owner() == null, 10_000);
  }

  @Override
  public boolean isEnabled() {
    return true;
  }

  @Override
  public void send(MessageTable.Delivery delivery) {
    if (isMailDown) {
      throw new Failure("refused");
    }
    mails.add(delivery);
  }
}
