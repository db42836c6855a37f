package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.Bill;
import org.gpuacct.reports.CentreReport;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.reports.WaitsReport;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.mailreports.BudgetMails;
import org.gpuacct.server.mailreports.MailReportSettings;
import org.gpuacct.server.mailreports.MonthlyReports;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.web.ReportPage;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A quarter with the end of summer time, on three nodes with an A100 and a T4 each. The truth is
 * kept for every GPU and half hour, and summed here without any of the reports' code.
 */
class QuarterTest {
  private static final ZoneId ZONE = ZoneId.of("Europe/Berlin");
  private static final CalendarPeriod QUARTER =
      CalendarPeriod.around(CalendarPeriod.Length.QUARTER, LocalDate.of(2027, 10, 1));
  private static final long START_MS = Instant.parse("2027-09-30T22:00:00Z").toEpochMilli();
  private static final long SLOT_MS = 30 * MINUTE;
  private static final int SLOTS = 2 * (92 * 24 + 1);
  private static final List<List<String>> PARTITIONS =
      List.of(List.of("a"), List.of("a"), List.of("b", "low"));
  private static final AttemptFilter ALL =
      AttemptFilter.all(Scope.ALL).during(START_MS, START_MS + SLOTS * SLOT_MS);

  private static final CentreSettings SETTINGS =
      new CentreSettings(
          Map.of(),
          "EUR",
          List.of(
              price(null, "2027-01-01", "0.37"),
              price("a100", "2027-01-01", "1.99"),
              price("a100", "2027-11-16", "2.333"),
              price(null, "2028-01-01", "9")),
          List.of(
              new CentreSettings.Budget(
                  "acct0",
                  null,
                  new BigDecimal(1000),
                  false,
                  CalendarPeriod.Length.QUARTER,
                  null,
                  null)));

  private record Job(
      String account, String partition, int eligible, int start, int end, int permille, long gib) {}

  /** One GPU's half hour. */
  private record Slot(int number, int gpu, boolean isDown, Job job) {
    LocalDate day() {
      return LocalDate.ofInstant(Instant.ofEpochMilli(at(number)), ZONE);
    }
  }

  private static final List<Job> JOBS = new ArrayList<>();
  private static final List<Slot> TRUTH = new ArrayList<>();
  private static Bench bench;
  private static CentreReports centre;

  private static CentreSettings.Price price(String model, String from, String amount) {
    return new CentreSettings.Price(
        null, null, model, LocalDate.parse(from), new BigDecimal(amount));
  }

  private static long at(int slot) {
    return START_MS + slot * SLOT_MS;
  }

  @BeforeAll
  static void simulate(@TempDir Path folder) {
    bench = new Bench(folder);
    centre = new CentreReports(bench.database, () -> SETTINGS, List::of, ZONE, bench.clocks);
    Random random = new Random(23);
    Job[] running = new Job[6];
    int[] downUntil = new int[3];
    bench.moveTo(START_MS);
    IntStream.range(0, 6)
        .forEach(
            gpu ->
                bench.send(
                    "n" + gpu / 2,
                    List.of(),
                    Bench.load("n" + gpu / 2, gpu % 2, START_MS - MINUTE, START_MS, 0)));
    IntStream.range(0, 3)
        .forEach(
            node ->
                bench.ingest.accept(
                    Sender.LOCAL, new Shipment("n" + node, "c", 10_000, START_MS, List.of())));
    for (int slot = 0; slot <= SLOTS; slot++) {
      int now = slot;
      bench.moveTo(at(slot));
      if (random.nextInt(200) == 0) {
        downUntil[random.nextInt(3)] = slot + random.nextInt(1, 150);
      }
      bench.ingest.accept(
          Sender.LOCAL,
          new NodeList(
              "c",
              IntStream.range(0, 3)
                  .mapToObj(
                      node ->
                          new SchedulerNode("n" + node, "", downUntil[node] <= now, 2)
                              .in(PARTITIONS.get(node)))
                  .toList()));
      for (int gpu = 0; gpu < 6; gpu++) {
        if (running[gpu] != null && running[gpu].end() == slot) {
          tell(running[gpu], gpu);
          running[gpu] = null;
        }
        boolean isDown = downUntil[gpu / 2] > slot;
        if (running[gpu] == null && !isDown && slot < SLOTS && random.nextInt(40) == 0) {
          List<String> partitions = PARTITIONS.get(gpu / 2);
          running[gpu] =
              new Job(
                  "acct" + random.nextInt(3),
                  partitions.get(random.nextInt(partitions.size())),
                  slot - random.nextInt(3) / 2 * random.nextInt(9),
                  slot,
                  Math.min(SLOTS, slot + random.nextInt(1, 200)),
                  250 * random.nextInt(5),
                  random.nextInt(1, 80));
        }
        if (slot < SLOTS) {
          TRUTH.add(new Slot(slot, gpu, isDown, running[gpu]));
        }
      }
    }
  }

  private static void tell(Job job, int gpu) {
    JOBS.add(job);
    String node = "n" + gpu / 2;
    String id = String.valueOf(JOBS.size());
    Attempt attempt =
        new Attempt(
            new AttemptKey("c", id, 0, at(job.eligible() - 5)),
            id,
            null,
            "user" + JOBS.size() % 4,
            job.account(),
            job.partition(),
            1,
            1);
    List<Sample> samples =
        LongStream.iterate(at(job.start()), ms -> ms < at(job.end()), ms -> ms + 5 * MINUTE)
            .mapToObj(
                ms ->
                    Sample.over(ms, ms + 5 * MINUTE)
                        .set(Metric.UTILIZATION_PERMILLE, (long) job.permille())
                        .set(Metric.MEMORY_USED_BYTES, job.gib() << 30)
                        .build())
            .toList();
    bench.ingest.accept(
        Sender.LOCAL,
        new Shipment(
            node,
            "c",
            10_000,
            bench.clocks.wallMs(),
            List.of(
                new Batch(
                        "quarter",
                        JOBS.size(),
                        List.of(new Batch.Series(Bench.gpu(node, gpu % 2), samples)),
                        List.of(Bench.held(attempt, node, gpu % 2, at(job.start()), at(job.end()))))
                    .encode())));
    bench.survey(
        new JobFacts(attempt, "x", JobState.COMPLETED, at(job.start()), at(job.end()))
            .eligible(at(job.eligible())));
    bench.seal();
  }

  @AfterAll
  static void close() {
    bench.close();
  }

  private static Division by(Group.By... by) {
    return new Division(List.of(by), null, ZONE, QUARTER);
  }

  private static double seconds(Predicate<Slot> isWanted, ToDoubleFunction<Slot> share) {
    return TRUTH.stream().filter(isWanted).mapToDouble(share).sum() * SLOT_MS / 1e3;
  }

  private static void assertIsTrue(
      UsageReport.Row row, Predicate<Slot> onNodes, Predicate<Slot> ofJobs) {
    Predicate<Slot> held = ofJobs.and(slot -> slot.job() != null);
    assertThat(
            Arrays.asList(
                row.installedGpuSeconds(),
                row.availableGpuSeconds(),
                row.heldGpuSeconds(),
                row.busyGpuSeconds()))
        .as("%s", row)
        .containsExactly(
            seconds(onNodes, _ -> 1),
            seconds(onNodes, slot -> !slot.isDown() || slot.job() != null ? 1 : 0),
            seconds(held, _ -> 1),
            seconds(held, slot -> slot.job().permille() / 1e3));
  }

  @Test
  void everyStepIsExactHoweverItIsDivided() {
    UsageReport.Row total = centre.usage(ALL, by(Group.By.PARTITION)).total();
    assertThat(total.installedGpuSeconds()).isEqualTo(6 * 2209 * 3600.0);
    assertThat(TRUTH).anyMatch(slot -> slot.isDown() && slot.job() != null);
    assertIsTrue(total, _ -> true, _ -> true);

    assertThat(centre.usage(ALL, by(Group.By.DAY)).rows())
        .hasSize(92)
        .allSatisfy(
            row -> {
              Predicate<Slot> onDay = slot -> slot.day().toString().equals(row.period());
              if (row.period().matches("2027-1(0-3.|1-01|2-31)")) {
                assertIsTrue(row, onDay, onDay);
              }
            });
    assertThat(centre.usage(ALL, by(Group.By.MONTH, Group.By.NODE, Group.By.MODEL)).rows())
        .hasSize(18)
        .allSatisfy(
            row -> {
              Predicate<Slot> here =
                  slot ->
                      row.node().equals("n" + slot.gpu() / 2)
                          && row.model().equals(slot.gpu() % 2 == 0 ? "A100" : "T4")
                          && slot.day().toString().startsWith(row.period());
              assertIsTrue(row, here, here);
            });
    assertThat(centre.usage(ALL, by(Group.By.PARTITION)).rows())
        .hasSize(3)
        .allSatisfy(
            row ->
                assertIsTrue(
                    row,
                    slot -> PARTITIONS.get(slot.gpu() / 2).contains(row.partition()),
                    slot -> slot.job() != null && slot.job().partition().equals(row.partition())));
  }

  @Test
  void memoryGoesByEachJobsPeakAndHasNoCapacity() {
    List<UsageReport.Row> rows = centre.usage(ALL, by(Group.By.MEMORY)).rows();

    assertThat(rows)
        .extracting(UsageReport.Row::memory)
        .containsExactly(
            "up to 5 GiB", "5 to 10 GiB", "10 to 20 GiB", "20 to 40 GiB", "40 to 80 GiB");
    assertThat(rows.get(2).heldGpuSeconds())
        .isEqualTo(
            seconds(
                slot -> slot.job() != null && slot.job().gib() > 10 && slot.job().gib() <= 20,
                _ -> 1));
    assertThat(rows).allMatch(row -> row.installedGpuSeconds() == null);
  }

  @Test
  void whatLiesBeforeTheRecordsIsUnknownUntilTheAdminStatesIt() {
    AttemptFilter longer = ALL.during(START_MS - 24 * HOUR, at(48));
    Division days = new Division(List.of(Group.By.DAY), null, ZONE, null);
    UsageReport usage = centre.usage(longer, days);
    assertThat(usage.rows())
        .extracting(UsageReport.Row::installedGpuSeconds)
        .containsExactly(null, 6 * 86_400.0);
    assertThat(usage.rows().getFirst().heldGpuSeconds()).isNull();
    assertThat(usage.total().installedGpuSeconds()).isNull();

    CentreSettings stated =
        new CentreSettings(
            Map.of(
                "c",
                List.of(
                    new CapacitySpell(
                        CapacitySpell.Kind.PAST_INSTALLED,
                        null,
                        null,
                        List.of(),
                        4,
                        0,
                        CapacitySpell.OPEN))),
            null,
            List.of(),
            List.of());
    UsageReport.Row total =
        new CentreReports(bench.database, () -> stated, List::of, ZONE, bench.clocks)
            .usage(longer, days)
            .total();
    assertThat(total.installedGpuSeconds()).isEqualTo(10 * 86_400.0);
    assertThat(total.availableGpuSeconds()).isNull();
  }

  @Test
  void waitsAndWhatStoodIdleOrFreeMeanwhileAreExact() {
    WaitsReport waits = centre.waits(ALL, by(Group.By.PARTITION));

    assertThat(waits.estimated()).isFalse();
    assertThat(waits.rows())
        .hasSize(3)
        .allSatisfy(
            row -> {
              List<Job> own =
                  JOBS.stream().filter(job -> job.partition().equals(row.partition())).toList();
              double[] sorted =
                  own.stream()
                      .mapToDouble(job -> (job.start() - job.eligible()) * 1800.0)
                      .sorted()
                      .toArray();
              Predicate<Slot> waited =
                  slot ->
                      PARTITIONS.get(slot.gpu() / 2).contains(row.partition())
                          && own.stream()
                              .anyMatch(
                                  job ->
                                      job.eligible() <= slot.number()
                                          && slot.number() < job.start());
              assertThat(row.medianSeconds())
                  .isEqualTo((sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2);
              assertThat(row.p90Seconds())
                  .isBetween(
                      sorted[(sorted.length - 1) * 9 / 10],
                      sorted[(sorted.length - 1) * 9 / 10 + 1])
                  .isPositive();
              assertThat(row.waitingGpuSeconds()).isEqualTo(Arrays.stream(sorted).sum());
              assertThat(row.idleWhileWaitingGpuSeconds())
                  .isEqualTo(
                      seconds(
                          waited.and(
                              slot ->
                                  slot.job() != null
                                      && slot.job().partition().equals(row.partition())),
                          slot -> 1 - slot.job().permille() / 1e3));
              assertThat(row.freeWhileWaitingGpuSeconds())
                  .isEqualTo(seconds(waited, slot -> slot.job() == null && !slot.isDown() ? 1 : 0));
            });
    assertThat(waits.total().freeWhileWaitingGpuSeconds())
        .as("two partitions share a node")
        .isNull();
  }

  @Test
  void aBillIsRoundedOnceForEachAccountsMonthAndAddsUpEveryWay() {
    Bill months = centre.bill(ALL, by(Group.By.MONTH, Group.By.ACCOUNT));
    assertThat(months.rows())
        .hasSize(9)
        .allSatisfy(
            line -> {
              List<Slot> own =
                  TRUTH.stream()
                      .filter(
                          slot ->
                              slot.job() != null
                                  && slot.job().account().equals(line.account())
                                  && slot.day().toString().startsWith(line.period()))
                      .toList();
              Function<Slot, BigDecimal> half =
                  slot ->
                      new BigDecimal(
                          slot.gpu() % 2 == 1
                              ? "0.185"
                              : slot.day().isBefore(LocalDate.of(2027, 11, 16))
                                  ? "0.995"
                                  : "1.1665");
              assertThat(line.amount())
                  .isEqualTo(
                      own.stream()
                          .map(half)
                          .reduce(BigDecimal.ZERO, BigDecimal::add)
                          .setScale(2, RoundingMode.HALF_UP));
              assertThat(line.idleAmount().doubleValue())
                  .isCloseTo(
                      own.stream()
                          .mapToDouble(
                              slot ->
                                  half.apply(slot).doubleValue()
                                      * (1 - slot.job().permille() / 1e3))
                          .sum(),
                      within(0.021));
            });
    for (Group.By by : Group.By.OF_BILL) {
      Bill bill = centre.bill(ALL, by(by));
      assertThat(bill.rows().stream().map(Bill.Line::amount).reduce(BigDecimal::add))
          .contains(months.total().amount());
      assertThat(bill.total()).isEqualTo(months.total());
    }
  }

  @Test
  void aManagerGetsTheirAccountsAndBudgetAndNothingOfTheCluster() {
    Function<String, CentreReport> as =
        account ->
            centre.whole(
                AttemptFilter.all(Scope.ALL.ownedBy("user0", Set.of(new AccountId("c", account))))
                    .during(START_MS, at(SLOTS)),
                by());
    CentreReport report = as.apply("acct0");
    double heldSeconds =
        seconds(slot -> slot.job() != null && slot.job().account().equals("acct0"), _ -> 1);

    assertThat(report.months().total().heldGpuSeconds()).isEqualTo(heldSeconds);
    assertThat(report.months().total().installedGpuSeconds()).isNull();
    assertThat(report.waits().total().idleWhileWaitingGpuSeconds()).isNull();
    assertThat(report.bill().budgets().getFirst().left().doubleValue())
        .isEqualTo(1000 - heldSeconds / 3600);
    assertThat(as.apply("acct1").bill().budgets()).isEmpty();
  }

  @Test
  void aBudgetAndAMonthAreEachMailedOnce() {
    Supplier<Map<String, Set<AccountId>>> managers =
        () ->
            Map.of(
                "carol",
                Set.of(new AccountId("c", "acct0")),
                "dave",
                Set.of(new AccountId("c", "unused")));
    CentreReports before =
        new CentreReports(
            bench.database, () -> SETTINGS, List::of, ZONE, new ManualClocks(at(SLOTS - 1)));
    CentreReports after =
        new CentreReports(
            bench.database, () -> SETTINGS, List::of, ZONE, new ManualClocks(at(SLOTS + 20)));
    for (int turn = 0; turn < 2; turn++) {
      new BudgetMails(before, managers).turn();
      new MonthlyReports(
              after,
              () -> new MailReportSettings(MailReportSettings.JobEnd.NEVER, "", null, "", true),
              managers,
              ReportPage::asFile)
          .turn();
    }

    List<MessageTable.Delivery> mails = new ArrayList<>();
    bench.database.write(
        tables -> {
          while (tables.messages().due(MessageTable.Channel.MAIL, 1).isPresent()) {
            mails.add(tables.messages().due(MessageTable.Channel.MAIL, 1).orElseThrow());
            tables.messages().setSent(mails.getLast());
          }
        });
    mails.removeIf(mail -> mail.message().event().equals("notice"));
    assertThat(mails)
        .extracting(mail -> mail.message().userName() + ": " + mail.message().subject())
        .containsExactly(
            "carol: The GPU budget of acct0 is used up",
            "null: GPU report for 2027-12",
            "carol: GPU report for 2027-12");
    assertThat(mails.get(1).attachment()).contains("From installed to busy", "acct1");
    assertThat(mails.get(2).attachment()).contains("the jobs of acct0").doesNotContain("acct1");
  }
}
