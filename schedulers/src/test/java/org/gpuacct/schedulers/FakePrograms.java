package org.gpuacct.schedulers;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Action;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.protocol.format.StopOrder;

/**
 * Notes each command, and answers it from a function. An answer that starts with ! is a failure.
 */
public final class FakePrograms implements Programs {
  public final List<String> calls = new ArrayList<>();
  private final UnaryOperator<String> answers;

  public FakePrograms(UnaryOperator<String> answers) {
    this.answers = answers;
  }

  public static JobFacts job(String id) {
    return new JobFacts(
        new Attempt(new AttemptKey("c", id, 0, null), id, null, "alice", null, null, 1, 1),
        "",
        JobState.RUNNING,
        5_000,
        null);
  }

  public static StopOrder hold(JobFacts job, boolean ownerMayRelease) {
    return new StopOrder(
        1,
        job.attempt().key(),
        "alice",
        job.startMs(),
        Action.HOLD,
        ownerMayRelease,
        true,
        "idle",
        List.of());
  }

  @Override
  public Result run(List<String> command, Consumer<Map<String, String>> environment) {
    String line = String.join(" ", command).replaceFirst("^\\S*/", "");
    calls.add(line);
    String answer = answers.apply(line);
    return answer.startsWith("!")
        ? new Result(command.getFirst(), 1, "", answer)
        : new Result(command.getFirst(), 0, answer, "");
  }
}
