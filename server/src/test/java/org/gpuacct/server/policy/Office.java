package org.gpuacct.server.policy;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.core.Action;
import org.gpuacct.core.Failure;
import org.gpuacct.core.advice.AdviceSettings;
import org.gpuacct.core.format.Order;
import org.gpuacct.core.report.Exemption;
import org.gpuacct.core.report.PolicyReport;
import org.gpuacct.server.Bench;
import org.gpuacct.server.mail.Carrier;
import org.gpuacct.server.mail.Courier;
import org.gpuacct.server.query.Reviews;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Scope;

/** The policy's parts on a real store, with a mailbox and a steward that does as it is told. */
final class Office implements Carrier {
  final List<MessageTable.Delivery> mails = new ArrayList<>();
  final Bench bench;
  final Pleas pleas;
  List<Rule> rules = List.of();
  List<Exemption> exemptions = List.of();
  int cap = 10;
  boolean isMailDown;
  private Watch watch;
  private OrderDesk desk;
  private Courier courier;

  Office(Bench bench) {
    this.bench = bench;
    pleas = new Pleas(bench.database, this::settings, bench.clocks);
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
    Reviews reviews = new Reviews(() -> AdviceSettings.DEFAULT);
    watch = new Watch(bench.database, this::settings, reviews, bench.clocks);
    desk = new OrderDesk(bench.database, this::settings, reviews, bench.clocks);
    courier = new Courier(bench.database, MessageTable.Channel.MAIL, this, bench.clocks);
  }

  /** The steward may answer null, as one does that dies before its receipt. */
  void work(Function<Order, Order.Outcome> steward) {
    watch.turn();
    Optional<Order> order = desk.exchange(new Order.Request("c", List.of()));
    while (order.isPresent()) {
      long id = order.get().id();
      order =
          desk.exchange(
              new Order.Request(
                  "c",
                  Stream.ofNullable(steward.apply(order.get()))
                      .map(outcome -> new Order.Receipt(id, outcome, "no rights"))
                      .toList()));
    }
    while (courier.turn() == 0) {
      // Until none is due.
    }
  }

  PolicyReport status(Scope scope) {
    return new Status(bench.database, this::settings, Optional::empty, watch, bench.clocks)
        .report(AttemptFilter.all(scope), scope.owner() == null, 10_000);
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
