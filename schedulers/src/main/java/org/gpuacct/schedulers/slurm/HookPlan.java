package org.gpuacct.schedulers.slurm;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a slurm.conf lacks for gpuacct's hook.
 *
 * @param files where the hook goes
 */
record HookPlan(Set<Path> files, List<Change> changes) {
  static final List<String> KEYS = List.of("Prolog", "Epilog");
  static final String FLAGS = "PrologFlags";
  static final String COMMENT = "# gpuacct: ";
  static final String FLAGS_COMMENT =
      COMMENT + "run the Prolog when GPUs are granted, not at the first step.";

  /** Each of these brings Alloc along. */
  private static final Pattern HAS_ALLOC =
      Pattern.compile("(?i)(.*,)?(Alloc|Contain|X11|RunInJob)(,.*)?");

  /** Where a setting goes. */
  enum Place {
    FIRST,
    LAST,
    INSTEAD_OF_THE_SITES
  }

  record Change(String comment, String key, String value, Place place) {
    String setting() {
      return key + "=" + value;
    }
  }

  /**
   * The hook runs next to the job, so that a site's health check is no part of the job's time, and
   * cannot keep the job's end from being noted.
   *
   * @param addsHooks whether a second Prolog line adds to the first instead of replacing it
   */
  static HookPlan of(SlurmConf conf, boolean addsHooks) {
    HookPlan plan = new HookPlan(new LinkedHashSet<>(), new ArrayList<>());
    for (String key : KEYS) {
      boolean isProlog = key.equals("Prolog");
      List<String> set = conf.all(key).stream().filter(value -> !value.isEmpty()).toList();
      String nearest = set.isEmpty() ? "" : addsHooks && !isProlog ? set.getFirst() : set.getLast();
      HookPlace hook = addsHooks ? HookPlace.BESIDE_TRUE : HookPlace.beside(key, nearest);
      Place place =
          addsHooks
              ? isProlog ? Place.LAST : Place.FIRST
              : set.isEmpty() ? Place.LAST : Place.INSTEAD_OF_THE_SITES;
      plan.files.add(hook.file());
      if (!nearest.equals(hook.glob())) {
        plan.changes.add(
            new Change(
                COMMENT
                    + "this matches its hook and a program that all nodes have, so none is drained."
                    + (!addsHooks
                        ? ""
                        : isProlog ? " It stays the last Prolog." : " It stays the first Epilog."),
                key,
                hook.glob(),
                place));
      }
    }
    String flags = conf.last(FLAGS);
    if (!HAS_ALLOC.matcher(flags).matches()) {
      plan.changes.add(
          new Change(
              FLAGS_COMMENT,
              FLAGS,
              flags.isEmpty() ? "Alloc" : flags + ",Alloc",
              conf.all(FLAGS).isEmpty() ? Place.LAST : Place.INSTEAD_OF_THE_SITES));
    }
    return plan;
  }
}
