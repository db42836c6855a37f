package org.gpuacct.schedulers.gridengine;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Son of Grid Engine cannot show, laid out as Open Cluster Scheduler's source writes it. */
class OpenClusterSchedulerTest {
  private static final GpuComplex PER_HOST = GpuComplex.parse("gpu g INT <= YES HOST 0 0");

  @Test
  void aConsumableForEachHostCountsOnceOnEach() {
    String slot =
        "<job_list><JB_job_number>7</JB_job_number><JB_owner>alice</JB_owner><state>r</state><JAT_start_time>2026-01-01T10:00:00.123456</JAT_start_time><queue_name>all.q@%s</queue_name><master>%s</master><slots>1</slots><hard_request name=\"gpu\">2</hard_request></job_list>";
    String slots =
        slot.formatted("a", "MASTER") + slot.formatted("a", "SLAVE") + slot.formatted("b", "SLAVE");

    assertThat(
            QstatXml.parse("<job_info>" + slots + "</job_info>", "c", PER_HOST)
                .getFirst()
                .attempt()
                .gpuCount())
        .isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0, 60, COMPLETED",
    "100, 137, 60, CANCELLED",
    "100, 137, 3600, TIMEOUT",
    "37, 137, 60, FAILED"
  })
  void theStewardReadsStatesFromJson(
      int failed, int status, int seconds, JobState state, @TempDir Path folder)
      throws IOException {
    String record =
        """
        {"job_number":7,"task_number":0,"start_time":1800000000000000,"end_time":%d000000,"owner":"alice","qname":"all.q",\
        "hostname":"a","slots":1,"job_name":"n","category":"-l gpu=1,h_rt=1:00:00","failed":%d,"exit_status":%d,"usage":{"rusage":{"ru_nswap":0}}}
        """
            .formatted(1_800_000_000 + seconds, failed, status);
    Path file = Files.writeString(folder.resolve("accounting.jsonl"), "{cut off\n" + record);

    assertThat(new Accounting(file, "c").endedSince(0, PER_HOST))
        .extracting(JobFacts::state)
        .containsExactly(state);
  }
}
