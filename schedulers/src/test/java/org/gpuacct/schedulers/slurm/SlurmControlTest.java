package org.gpuacct.schedulers.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.FakePrograms;
import org.gpuacct.schedulers.Site;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlurmControlTest {
  private static void hold(FakePrograms programs, String id, boolean ownerMayRelease) {
    JobFacts job = FakePrograms.job(id);
    new SlurmController(new SlurmCommands(programs), new Site(Path.of("/none"), true, null))
        .control()
        .orElseThrow()
        .stop(job, FakePrograms.hold(job, ownerMayRelease));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAdminsHoldFollowsUnlessTheOwnerMayReleaseTheJob(boolean ownerMayRelease) {
    FakePrograms programs = new FakePrograms(_ -> "");

    hold(programs, "7_2", ownerMayRelease);

    assertThat(programs.calls).first().isEqualTo("scontrol requeuehold 7_2");
    assertThat(programs.calls.contains("scontrol hold 7_2")).isEqualTo(!ownerMayRelease);
  }

  @Test
  void nothingMoreIsDoneToAJobThatSlurmWillNotRequeue() {
    FakePrograms programs = new FakePrograms(_ -> "!Requested operation is presently disabled");

    assertThatThrownBy(() -> hold(programs, "7", false)).hasMessageContaining("disabled");
    assertThatThrownBy(() -> hold(programs, "7+1", false)).hasMessageContaining("alone");
    assertThat(programs.calls).containsExactly("scontrol requeuehold 7");
  }
}
