package org.gpuacct.schedulers.gridengine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.FakePrograms;
import org.junit.jupiter.api.Test;

class GridEngineControlTest {
  private static final JobFacts JOB = FakePrograms.job("7.2");

  private static void hold(FakePrograms programs) {
    new GridEngineControl(new Cell(Path.of("/none"), "default", programs), _ -> List.of())
        .stop(JOB, FakePrograms.hold(JOB, false));
  }

  @Test
  void aJobThatQmodWillNotRescheduleIsReleasedAgain() {
    FakePrograms programs =
        new FakePrograms(
            line -> line.startsWith("qmod") ? "The job-array task 7.2 is not rerunable" : "");

    assertThatThrownBy(() -> hold(programs)).hasMessageContaining("not rerunable");
    assertThat(programs.calls).containsExactly("qhold -h s 7.2", "qmod -rj 7.2", "qrls -h s 7.2");
  }

  @Test
  void aStoppedJobStaysHeldIfItsRecordCannotBeCompleted() {
    FakePrograms programs =
        new FakePrograms(
            line ->
                line.startsWith("qmod")
                    ? "Pushed rescheduling of job-array task 7.2"
                    : line.startsWith("qalter") ? "!denied" : "");

    hold(programs);

    assertThat(programs.calls).hasSize(3).last().asString().startsWith("qalter");
  }
}
