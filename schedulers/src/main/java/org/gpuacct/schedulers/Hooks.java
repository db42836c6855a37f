package org.gpuacct.schedulers;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/**
 * What a scheduler needs on a GPU node. Only {@link #apply} changes the scheduler's own
 * configuration.
 */
public interface Hooks {
  /** For a host with no scheduler. */
  Hooks NONE =
      new Hooks() {
        @Override
        public SetupInstructions install(Site site) {
          return new SetupInstructions("", List.of("a host with no scheduler needs no hooks"));
        }

        @Override
        public SetupInstructions undo(Site site) {
          return install(site);
        }

        @Override
        public List<String> faults(Site site) {
          return List.of();
        }
      };

  /** Puts the hook files in place. It needs no daemon, and can be run again. */
  SetupInstructions install(Site site);

  /** The same, and it changes the scheduler's configuration itself. */
  default SetupInstructions apply(Site site) {
    throw new Failure("--apply is for Slurm; leave it out, and apply what is printed");
  }

  /** Words what takes them out again. Jobs run as before at every step of that. */
  SetupInstructions undo(Site site);

  /**
   * Whether each GPU that the scheduler hands out here can be told among those that the drivers
   * show. Throws a {@link Failure} if one cannot.
   *
   * @param node this host's name, if the admin has set it
   * @return what was found; empty where the scheduler names GPUs as the drivers do
   */
  default Optional<String> checkMapping(@Nullable String node, List<PresentGpu> gpus) {
    return Optional.empty();
  }

  /** Whether the scheduler hands out GPUs on this host, as far as the host itself can tell. */
  default boolean expectsGpus(@Nullable String node) {
    return false;
  }

  /** Why the scheduler may go by another mapping than {@link #checkMapping} found, with the fix. */
  default Optional<String> doubtMapping(@Nullable String node) throws IOException {
    return Optional.empty();
  }

  /**
   * What the running scheduler lacks, each with its fix. Throws a {@link Failure} if it cannot be
   * asked.
   */
  List<String> faults(Site site);
}
