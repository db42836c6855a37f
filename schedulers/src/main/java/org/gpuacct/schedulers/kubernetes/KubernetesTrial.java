package org.gpuacct.schedulers.kubernetes;

import java.util.Optional;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.TrialJob;

/** The Job of `doctor --job`, in the kubeconfig's namespace. */
final class KubernetesTrial implements TrialJob {
  /** Its one option is the resource to ask for. */
  @Override
  public String submit(TrialJob.Request request) {
    return TrialJobs.create(
        request.node(),
        request.options().isEmpty() ? "nvidia.com/gpu" : request.options().getFirst());
  }

  @Override
  public boolean isQueued(String id) {
    return TrialJobs.isQueued(id);
  }

  @Override
  public void cancel(String id) {
    TrialJobs.delete(id);
  }

  @Override
  public Optional<Boolean> hasFigures(String id, Site site) {
    return Optional.of(TrialJobs.hasSummary(id));
  }
}
