package org.gpuacct.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.gpuacct.model.HostUsage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobMeterTest {
  private final JobMeter meter = new JobMeter(0, 8);

  private static HostProcess process(long id, long parentId, long cpuMs, String cpus) {
    return new HostProcess(id, "p", parentId, 0, 0, false, 1, List.of(), cpuMs, 100, cpus);
  }

  private HostUsage look(long nowMs, HostProcess... processes) {
    return meter.look(List.of(processes), OptionalLong.empty(), nowMs).orElseThrow();
  }

  @Test
  void aProcessThatEndsIsCountedOnceWhoeverWaitsForIt() {
    assertThat(
            look(1000, process(2, 1, 100, "3"), process(3, 2, 900, "6"), process(4, 1, 500, "1")))
        .isEqualTo(new HostUsage(1000, 1500, 3, 300, true));
    // Process 3 took 50 more and went to its parent, which took 10. Process 4 went to the
    // scheduler.
    assertThat(look(2000, process(2, 1, 1060, "ff")))
        .isEqualTo(new HostUsage(1000, 60, 0, 100, true));
  }

  @ParameterizedTest
  @CsvSource({
    "0::/slurmstepd.scope/job_7/step_0/user, slurmstepd.scope/job_7, anon 5;file 900;shmem 2",
    "4:memory:/slurm/uid_1/job_7/step_0;0::/, memory/slurm/uid_1/job_7, rss 1;total_rss 5;total_cache 900;total_shmem 2"
  })
  void aCgroupGivesTheJobsMemoryWithoutItsCache(
      String listing, String path, String stat, @TempDir Path root) throws IOException {
    Files.writeString(
        Files.createDirectories(root.resolve(path)).resolve("memory.stat"),
        stat.replace(';', '\n'));

    assertThat(
            new Cgroups(root)
                .memoryBytes(listing.replace(';', '\n'), Pattern.compile(".*?/job_\\d+")))
        .hasValue(7);
    assertThat(
            new Cgroups(root)
                .memoryBytes("0::/system.slice/slurmd.service", Pattern.compile(".*?/job_\\d+")))
        .isEmpty();
  }
}
