package org.gpuacct.gpus;

import java.util.Collection;
import java.util.List;
import org.gpuacct.model.Gpu;

/**
 * A GPU as its own node knows it.
 *
 * @param aliases further names that a scheduler may have for it, some of which may be its card's
 * @param unit the UUID under which it is handed out: its card's, if no job can have it alone
 * @param isIntegrated whether it is the graphics of a processor
 */
public record GpuIdentity(Gpu gpu, List<String> aliases, String unit, boolean isIntegrated) {
  public GpuIdentity(Gpu gpu, List<String> aliases) {
    this(gpu, aliases, gpu.uuid(), false);
  }

  /** A UUID may be cut short. */
  public boolean answersTo(String name) {
    return name.equals(gpu.deviceFile())
        || gpu.uuid().startsWith(name)
        || aliases.stream().anyMatch(name::equalsIgnoreCase);
  }

  /** Beside a card, nobody means a processor's graphics by "a GPU". */
  public boolean isForJobs(Collection<GpuIdentity> all) {
    return !isIntegrated || all.stream().allMatch(GpuIdentity::isIntegrated);
  }
}
