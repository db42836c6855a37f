package org.gpuacct.schedulers;

import java.util.List;

/** What a scheduler needs on a GPU node. No call changes the scheduler's own configuration. */
public interface Hooks {
  /** For a host with no scheduler. */
  Hooks NONE =
      new Hooks() {
        @Override
        public Setup install(Site site) {
          return new Setup("", List.of("a host with no scheduler needs no hooks"));
        }

        @Override
        public Setup undo(Site site) {
          return install(site);
        }

        @Override
        public List<String> faults(Site site) {
          return List.of();
        }
      };

  /** Puts the hook files in place. It needs no daemon, and can be run again. */
  Setup install(Site site);

  /** Words what takes them out again. Jobs run as before at every step of that. */
  Setup undo(Site site);

  /**
   * What the running scheduler lacks, each with its fix. Throws a {@link Failure} if it cannot be
   * asked.
   */
  List<String> faults(Site site);
}
