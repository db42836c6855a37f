package org.gpuacct.schedulers.htcondor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CondorSetupTest {
  @Test
  void undoingSparesALineThatTheSiteHadItself(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("local"),
            """
        STARTD_JOB_ATTRS = $(STARTD_JOB_ATTRS) NumShadowStarts
        # gpuacct: publishes each job's GPU usage in its slot's ad.
        STARTD_CRON_JOBLIST = $(STARTD_CRON_JOBLIST) GPUACCT
        """);

    assertThat(CondorSetup.undoScript(file))
        .contains("STARTD_CRON_JOBLIST")
        .doesNotContain("NumShadowStarts");
  }
}
