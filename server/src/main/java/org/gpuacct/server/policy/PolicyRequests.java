package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Exemption;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.LogTable;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;

/** What people can ask of the policy. Each goes on record, and returns a sentence for them. */
public record PolicyRequests(Database database, Supplier<PolicySettings> settings, Clocks clocks) {

  private static final int MAX_SNOOZES = 50;

  /** Takes the scope of the jobs that the user may snooze. */
  public String snooze(String user, Scope scope, String job, long spanMs, String reason) {
    long nowMs = clocks.wallMs();
    Instant until = Instant.ofEpochMilli(nowMs + spanMs);
    // What is refused must not keep the agents waiting for their turn to write.
    List<AttemptRow> _ =
        database.read(tables -> snoozable(tables, user, scope, job, spanMs, nowMs));
    return database.change(
        tables -> {
          List<AttemptRow> parts = snoozable(tables, user, scope, job, spanMs, nowMs);
          for (AttemptRow part : parts) {
            long addedMs = addedMs(tables, part, spanMs, nowMs);
            tables
                .exemptions()
                .put(
                    new Exemption(
                        null,
                        part.cluster(),
                        part.userName(),
                        null,
                        null,
                        part.label(),
                        null,
                        reason,
                        until,
                        user),
                    part.id());
            tables.log().voidWarnings(part.id());
            tables
                .log()
                .add(
                    LogTable.Entry.of(
                        LogTable.Kind.SNOOZED,
                        part.id(),
                        addedMs,
                        user,
                        "for " + Units.span(spanMs / 1e3) + ": " + reason),
                    nowMs);
          }
          boolean isLate =
              tables.orders().of(parts.getFirst().cluster()).stream()
                  .anyMatch(
                      order ->
                          order.handed() != null
                              && parts.stream().anyMatch(part -> part.id() == order.attemptId()));
          return (isLate
                  ? "the order to stop it has just gone out; unless that is carried out, "
                  : "")
              + "snoozed: no rule warns or stops "
              + (parts.size() == 1
                  ? "job " + parts.getFirst().label()
                  : "the " + parts.size() + " running parts of " + job)
              + " in the next "
              + Units.span(spanMs / 1e3);
        });
  }

  /** The running parts of a job, unless one of them may not be snoozed for so long. */
  private List<AttemptRow> snoozable(
      Tables tables, String user, Scope scope, String job, long spanMs, long nowMs) {
    List<AttemptRow> parts =
        Jobs.parts(tables, scope, job, null).stream().filter(part -> part.endMs() == null).toList();
    if (parts.isEmpty()) {
      throw new Rejection(
          Rejection.Reason.NOT_FOUND,
          "no running GPU job "
              + job
              + " is on record"
              + (scope.owner() == null ? "" : " for " + user)
              + "; only a job's owner or an admin can snooze it, and `gpuacct top --mine` lists yours");
    }
    for (AttemptRow part : parts) {
      if (snoozes(tables, part).count() >= MAX_SNOOZES) {
        throw new Rejection(
            Rejection.Reason.FORBIDDEN,
            "a job may be snoozed "
                + MAX_SNOOZES
                + " times, and "
                + part.label()
                + " has been; ask the admin for an exemption");
      }
      long overMs =
          addedMs(tables, part, spanMs, nowMs) - snoozeLeftMs(tables, part, settings.get());
      if (overMs > 0) {
        throw new Rejection(
            Rejection.Reason.FORBIDDEN,
            "a job may be snoozed for "
                + Units.span(settings.get().maxSnoozeMs() / 1e3)
                + " in all, and "
                + part.label()
                + " has "
                + Units.span((spanMs - overMs) / 1e3)
                + " left; ask for less, or ask the admin for an exemption");
      }
    }
    return parts;
  }

  /** A snooze replaces the one that goes on. */
  private static long addedMs(Tables tables, AttemptRow part, long spanMs, long nowMs) {
    return nowMs
        + spanMs
        - tables
            .exemptions()
            .snooze(part.id(), nowMs)
            .map(old -> requireNonNull(old.until()).toEpochMilli())
            .orElse(nowMs);
  }

  private static Stream<LogTable.Entry> snoozes(Tables tables, AttemptRow attempt) {
    return tables.log().of(attempt.id()).stream()
        .filter(entry -> entry.kind() == LogTable.Kind.SNOOZED);
  }

  public String exempt(Exemption exemption) {
    exemption
        .fault()
        .ifPresent(
            fault -> {
              throw new Rejection(Rejection.Reason.INVALID, "that " + fault);
            });
    if (exemption.until() != null && exemption.until().toEpochMilli() <= clocks.wallMs()) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "that exemption would have ended already; give a time in the future");
    }
    return database.change(
        tables -> {
          long id = tables.exemptions().put(exemption, null);
          String text = "number " + id + ": " + PolicyMessages.describe(exemption);
          tables
              .log()
              .add(
                  LogTable.Entry.of(LogTable.Kind.EXEMPTED, null, 0, exemption.by(), text),
                  clocks.wallMs());
          long running =
              tables.search().running(AttemptFilter.all(Scope.ALL), Integer.MAX_VALUE).stream()
                  .filter(
                      job -> new Exemptions(tables, List.of(exemption)).of(job, null).isPresent())
                  .count();
          // A mistyped name spares nobody, which the admin should see at once.
          return text
              + (exemption.memoryAbovePct() != null
                  ? ""
                  : " (" + Units.count(running, "running job") + ")");
        });
  }

  public String unexempt(String user, long id) {
    return database.change(
        tables -> {
          Exemption ended =
              tables
                  .exemptions()
                  .remove(id)
                  .orElseThrow(
                      () ->
                          new Rejection(
                              Rejection.Reason.NOT_FOUND,
                              "no exemption has the number "
                                  + id
                                  + "; `gpuacct policy` lists them"));
          String text = "number " + id + " (" + ended.describeJobs() + ") has ended";
          tables
              .log()
              .add(
                  LogTable.Entry.of(LogTable.Kind.UNEXEMPTED, null, 0, user, text),
                  clocks.wallMs());
          return text;
        });
  }

  public String pause(String user) {
    String text = "nobody is warned or stopped until `gpuacct policy resume`";
    database.write(
        tables ->
            tables
                .log()
                .add(
                    LogTable.Entry.of(LogTable.Kind.TRIPPED, null, 0, user, text),
                    clocks.wallMs()));
    return text;
  }

  /** Owners were told meanwhile that nobody would be stopped, so they are warned afresh. */
  public String resume(String user) {
    return database.change(
        tables -> {
          if (tables.log().trippedMs().isEmpty()) {
            return "the policy is running already";
          }
          tables.log().voidWarnings(null);
          String text = "the policy runs again, and the cap counts from now";
          tables
              .log()
              .add(LogTable.Entry.of(LogTable.Kind.RESUMED, null, 0, user, text), clocks.wallMs());
          return text;
        });
  }

  static long snoozeLeftMs(Tables tables, AttemptRow attempt, PolicySettings settings) {
    return snoozes(tables, attempt).count() >= MAX_SNOOZES
        ? 0
        : Math.max(
            0,
            settings.maxSnoozeMs()
                - snoozes(tables, attempt).mapToLong(LogTable.Entry::spanMs).sum());
  }
}
