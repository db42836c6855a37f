package org.gpuacct.server.policy;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.reports.Exemption;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** The exemptions that are in force at one moment, without the snoozes. */
record Exemptions(Tables tables, List<Exemption> all) {

  static Exemptions inForce(Tables tables, PolicySettings settings, long nowMs) {
    return new Exemptions(
        tables,
        Stream.concat(
                settings.exemptions().stream()
                    .filter(one -> one.until() == null || one.until().toEpochMilli() > nowMs),
                tables.exemptions().granted(nowMs).stream())
            .toList());
  }

  /** Where the memory in use is unknown, it may be above any limit. */
  Optional<Exemption> of(AttemptRow job, @Nullable Double memoryPct) {
    return all.stream()
        .filter(
            one ->
                is(one.cluster(), job.cluster())
                    && is(one.user(), job.userName())
                    && isIn(one.account(), job)
                    && is(one.partition(), job.partitionName()))
        .filter(
            one ->
                isId(one.job(), job.label())
                    || isId(one.job(), job.rawId())
                    || isId(one.job(), job.parent()))
        .filter(
            one ->
                one.memoryAbovePct() == null
                    || memoryPct == null
                    || memoryPct > one.memoryAbovePct())
        .findFirst();
  }

  private boolean isIn(@Nullable String account, AttemptRow job) {
    return is(account, job.account())
        || tables.clusters().accountsAbove(job.cluster(), job.account()).stream()
            .anyMatch(above -> is(account, above));
  }

  private static boolean is(@Nullable String wanted, @Nullable String actual) {
    return wanted == null || wanted.equalsIgnoreCase(actual);
  }

  /** What follows a dot may be left out, as in a search. */
  private static boolean isId(@Nullable String wanted, @Nullable String actual) {
    return wanted == null || (actual != null && (actual + ".").startsWith(wanted + "."));
  }
}
