package org.gpuacct.protocol.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.Random;
import org.gpuacct.model.Action;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.HostUsage;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Portion;
import org.gpuacct.model.RandomSamples;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Summary;
import org.gpuacct.model.UnassignedUse;
import org.gpuacct.model.Usage;
import org.junit.jupiter.api.Test;

/** The bytes of version 1 were made by the first release's build. */
class VersionsTest {
  private static final Gpu GPU =
      new Gpu("GPU-1", "Modèle", 3, null, "AMD", new Gpu.Slice(1, 3 / 7.0), "blind");
  private static final AttemptKey KEY = new AttemptKey("c", "5", 0, null);
  private static final Attempt ATTEMPT = new Attempt(KEY, "4_1", "4", "alice", null, "gpu", 2, 1);
  private static final Sample SAMPLE =
      Sample.over(1_000, 11_000)
          .set(Metric.UTILIZATION_PERMILLE, 720L)
          .set(Metric.SM_PERMILLE, 300L)
          .set(Metric.MEMORY_USED_BYTES, 5L)
          .set(Metric.ENERGY_MILLIJOULES, 9_000L)
          .build();

  private static byte[] released(String name) throws IOException {
    Properties all = new Properties();
    try (InputStream in = VersionsTest.class.getResourceAsStream("/version-1.properties")) {
      all.load(in);
    }
    return HexFormat.of().parseHex(all.getProperty(name));
  }

  @Test
  void whatAnOldAgentSpooledOrSendsIsRead() throws IOException {
    Shipment shipment = Shipment.decode(released("shipment"));
    Batch batch =
        new Batch(
            "spool",
            7,
            List.of(new Batch.Series(GPU, 2, List.of(SAMPLE))),
            List.of(
                new Allocation(ATTEMPT, "n1", "0", GPU, 1, 2, 3L, true, new Portion(0.25, 2, 1))),
            List.of(new UnassignedUse("n1", GPU, "bob", null, "python", 4, 5)),
            List.of(new AdminNotice("subject", "text")),
            List.of(new HostSample(KEY, "n1", 9, new HostUsage(8, 7, 6, 5, true))),
            List.of(new GpuFault(GPU, 4, GpuFault.Kind.XID, 79L, true, "gone")),
            List.of());

    assertThat(shipment)
        .isEqualTo(
            new Shipment(
                "n1", "c", 10_000, 11_000, shipment.batches(), new Shipment.Backlog(1, 2, 3)));
    assertThat(shipment.batches()).map(Batch::decode).containsExactly(batch);
    assertThat(Batch.decode(batch.encode())).isEqualTo(batch);
  }

  @Test
  void anOldStewardIsUnderstoodAndAnsweredInItsOwnVersion() throws IOException {
    Summaries summaries =
        new Summaries(
            List.of(new Summaries.Entry(4, KEY, new Summary(1, 10_000, Usage.of(SAMPLE)), null)));
    Optional<StopOrder> order =
        Optional.of(
            new StopOrder(6, KEY, "alice", 1_000, Action.HOLD, true, false, "idle", List.of()));
    Summaries.Receipt receipt = Summaries.Receipt.decode(released("receipt"));
    StopOrder.Request request = StopOrder.Request.decode(released("order-request"));

    assertThat(receipt).isEqualTo(new Summaries.Receipt("c", List.of(4L)));
    assertThat(request)
        .isEqualTo(
            new StopOrder.Request(
                "c", List.of(new StopOrder.Receipt(6, StopOrder.Outcome.DECLINED, "why"))));
    assertThat(summaries.encodeAnswer(released("receipt"))).isEqualTo(released("summaries"));
    assertThat(StopOrder.encodeAnswer(released("order-request"), order))
        .isEqualTo(released("order"));
    assertThat(new WantedAttempts(List.of(KEY)).encode()).isEqualTo(released("questions"));
    assertThat(AccountTree.decode(released("accounts")))
        .isEqualTo(
            new AccountTree(
                "c",
                List.of(new AccountTree.Account("a", "root", List.of("carol"))),
                new SchedulerSyntax(
                    "g",
                    "c",
                    "m",
                    "r",
                    "x",
                    List.of(new SchedulerSyntax.GpuType("t", 5, "q")),
                    "")));
    assertThat(Summaries.decode(summaries.encodeAnswer(receipt.encode()))).isEqualTo(summaries);
    assertThat(StopOrder.decode(StopOrder.encodeAnswer(request.encode(), order))).isEqualTo(order);
  }

  @Test
  void anOldImportAndItsStoredJobAreRead() throws IOException {
    PastJob job =
        new PastJob(
            new JobFacts(ATTEMPT, "train", JobState.COMPLETED, 1_000, 11_000L),
            List.of(new PastJob.Place("n1", 2, List.of("u"))),
            SAMPLE);

    assertThat(ImportBatch.decode(released("import")))
        .isEqualTo(
            new ImportBatch(
                true, List.of(job), "c", "n1", List.of(new Batch.Series(GPU, List.of(SAMPLE)))));
  }

  @Test
  void aLaterBuildsFieldsAreSkippedAndAnEarlierOnesAreAbsent() {
    Codec<Gpu> later =
        new Codec<>(
            0,
            (out, gpu) -> {
              out.text(90, "new");
              Codecs.GPU.writer().accept(out, gpu);
              out.number(91, -5).list(92, Codecs.KEY, List.of(KEY, KEY));
            },
            in -> {
              assertThat(in.optionalText(90)).isNull();
              assertThat(in.number(91)).isZero();
              assertThat(in.list(92, Codecs.KEY)).isEmpty();
              return Codecs.GPU.reader().apply(in);
            });

    assertThat(Codecs.GPU.decode("GPU", later.encode(GPU))).isEqualTo(GPU);
    assertThat(later.decode("GPU", Codecs.GPU.encode(GPU))).isEqualTo(GPU);
  }

  @Test
  void theSumOfEveryMetricComesBackAsItWent() {
    for (int seed = 0; seed < 200; seed++) {
      Usage usage = Usage.of(RandomSamples.series(new Random(seed), seed % 7));

      assertThat(StoredUsage.CODEC.decode("sum", StoredUsage.CODEC.encode(usage)))
          .as("seed %d", seed)
          .isEqualTo(usage);
    }
  }
}
