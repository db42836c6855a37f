package org.gpuacct.schedulers.gridengine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.JobControl;

/** Asks qmaster, and follows the accounting file. */
final class GridEngineController implements Controller {
  private final Cell cell;
  private final String cluster;
  private final Accounting accounting;
  private final JobTraitsLookup traits;
  private final ExecHosts hosts;

  GridEngineController(Cell cell) {
    this.cell = cell;
    cluster = cell.cluster();
    accounting =
        new Accounting(
            cell.common(
                Files.exists(cell.common("accounting.jsonl")) ? "accounting.jsonl" : "accounting"),
            cluster);
    traits = new JobTraitsLookup(cell);
    hosts = new ExecHosts(cell);
  }

  @Override
  public String cluster() {
    return cluster;
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    return hosts.withGpus(cell.complex());
  }

  @Override
  public SchedulerSyntax phrases() {
    return GridEngine.KIND.phrases();
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(
        new GridEngineControl(
            cell,
            id ->
                traits.fresh(
                    cell.running(cell.complex(), "*", id::equals).stream()
                        .filter(job -> job.attempt().label().equals(id))
                        .toList())));
  }

  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    GpuComplex complex = cell.complex();
    Set<String> wantedIds = wanted.stream().map(AttemptKey::rawId).collect(Collectors.toSet());
    List<JobFacts> facts = new ArrayList<>();
    String missing = null;
    try {
      facts.addAll(accounting.endedSince(sinceMs, complex));
    } catch (NoSuchFileException noJobHasEnded) {
      // Or the cell keeps no accounting, and its jobs end with no state.
    } catch (IOException e) {
      missing = Failure.reason(e);
    }
    facts.addAll(traits.remembered(cell.running(complex, "*", wantedIds::contains)));
    return new Findings(facts, missing);
  }
}
