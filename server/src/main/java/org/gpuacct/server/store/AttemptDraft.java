package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.jspecify.annotations.Nullable;

/** An attempt that a commit changes in memory. Its fields are those of {@link AttemptRow}. */
public final class AttemptDraft {
  /** All that may change. */
  static final Columns<AttemptDraft> COLUMNS =
      new Columns<AttemptDraft>()
          .number("run", one -> one.run)
          .number("submit_ms", one -> one.submitMs)
          .number("number", one -> one.number)
          .text("label", one -> one.label)
          .text("parent", one -> one.parent)
          .text("account", one -> one.account)
          .text("partition_name", one -> one.partitionName)
          .number("gpu_count", one -> one.gpuCount)
          .number("node_count", one -> one.nodeCount)
          .text("name", one -> one.name)
          .text(
              "scheduler_state",
              one -> one.schedulerState == null ? null : one.schedulerState.name())
          .number("scheduler_start_ms", one -> one.schedulerStartMs)
          .number("scheduler_end_ms", one -> one.schedulerEndMs)
          .flag("scheduler_is_firm", one -> one.schedulerIsFirm)
          .text("qos", one -> one.traits.qos())
          .flag("is_interactive", one -> one.traits.isInteractive())
          .number("cores", one -> one.traits.cores())
          .flag("can_hold", one -> one.traits.canHold())
          .flag("can_requeue", one -> one.traits.canRequeue())
          .flag("can_cancel", one -> one.traits.canCancel())
          .flag("asked_for_gpus", one -> one.traits.askedForGpus())
          .flag("stops_with_siblings", one -> one.traits.stopsWithSiblings())
          .flag("is_service", one -> one.traits.isService())
          .number("returned_gpu_ms", one -> one.returnedGpuMs)
          .number("suspended_ms", one -> one.suspendedMs)
          .number("exit_code", one -> one.exitCode)
          .text("state", one -> one.state.name())
          .number("start_ms", one -> one.startMs)
          .number("end_ms", one -> one.endMs)
          .number("waiting_since_ms", one -> one.waitingSinceMs)
          .flag("is_final", one -> one.isFinal);

  public final JobId job;
  public final String userName;
  public final List<AllocationDraft> allocations = new ArrayList<>();
  public @Nullable Integer run;
  public @Nullable Long submitMs;
  public int number;
  private String label;
  private @Nullable String parent;
  @Nullable String account;
  private @Nullable String partitionName;
  public int gpuCount;
  public int nodeCount;
  public @Nullable String name;
  public @Nullable JobState schedulerState;
  public @Nullable Long schedulerStartMs;
  public @Nullable Long schedulerEndMs;
  public boolean schedulerIsFirm = true;
  public JobTraits traits = new JobTraits(null, false, 0, true, true, true, true);
  public long returnedGpuMs;
  public @Nullable Long suspendedMs;
  public @Nullable Integer exitCode;
  public JobState state = JobState.RUNNING;
  public long startMs;
  public @Nullable Long endMs;
  public @Nullable Long waitingSinceMs;
  public boolean isFinal;
  public boolean isImported;

  /** As it was when the commit began. */
  boolean wasFinal;

  boolean isRolledUp;

  /** 0 until a new one is saved. */
  long id;

  private @Nullable Object @Nullable [] stored;

  AttemptDraft(Attempt attempt, int number, long startMs) {
    job = JobId.of(attempt.key());
    userName = attempt.user();
    label = attempt.label();
    this.number = number;
    this.startMs = startMs;
    fillIn(attempt);
  }

  AttemptDraft(AttemptRow row) {
    id = row.id();
    job = JobId.of(row.key());
    userName = row.userName();
    run = row.run();
    submitMs = row.submitMs();
    number = row.number();
    label = row.label();
    parent = row.parent();
    account = row.account();
    partitionName = row.partitionName();
    gpuCount = row.gpuCount();
    nodeCount = row.nodeCount();
    name = row.name();
    schedulerState = row.schedulerState();
    schedulerStartMs = row.schedulerStartMs();
    schedulerEndMs = row.schedulerEndMs();
    schedulerIsFirm = row.schedulerIsFirm();
    traits = row.traits();
    returnedGpuMs = row.returnedGpuMs();
    suspendedMs = row.suspendedMs();
    exitCode = row.exitCode();
    state = row.state();
    startMs = row.startMs();
    endMs = row.endMs();
    waitingSinceMs = row.waitingSinceMs();
    isFinal = row.isFinal();
    wasFinal = row.isFinal();
    isImported = row.isImported();
    isRolledUp = row.rollupId() != null;
    stored = COLUMNS.values(this);
  }

  /** A new one has it once it is saved. */
  public long id() {
    return id;
  }

  public AttemptKey key() {
    return new AttemptKey(job.cluster(), job.rawId(), run, submitMs);
  }

  /** Adds what this source knows and the earlier ones did not. */
  public void complete(Attempt attempt) {
    fillIn(attempt);
    number = run == null ? number : run + 1;
  }

  public void setSchedulerFacts(
      JobState said, @Nullable Long saidStartMs, @Nullable Long saidEndMs, boolean isFirm) {
    schedulerState = said;
    schedulerStartMs = saidStartMs;
    schedulerEndMs = saidEndMs;
    schedulerIsFirm = isFirm;
  }

  /** The allocation that a node tells of. A new one has no GPU yet. */
  public AllocationDraft allocation(Allocation told) {
    return allocations.stream()
        .filter(one -> one.isIn(told.node(), told.slot()))
        .findFirst()
        .orElseGet(
            () -> {
              allocations.add(new AllocationDraft(this, told));
              return allocations.getLast();
            });
  }

  /** How many of its GPUs no node has told of. */
  public int unseenGpus() {
    return Math.max(0, gpuCount - allocations.stream().mapToInt(one -> one.counted).sum());
  }

  void forgetImport() {
    allocations.clear();
    isImported = false;
    isFinal = false;
    wasFinal = false;
    stored = null;
  }

  boolean isChanged() {
    return !Arrays.equals(stored, COLUMNS.values(this));
  }

  private void fillIn(Attempt attempt) {
    run = either(run, attempt.key().run());
    submitMs = either(submitMs, attempt.key().submitMs());
    label = attempt.parent() == null ? label : attempt.label();
    parent = either(parent, attempt.parent());
    account = either(account, attempt.account());
    partitionName = either(partitionName, attempt.partition());
    gpuCount = Math.max(gpuCount, attempt.gpuCount());
    nodeCount = Math.max(nodeCount, attempt.nodeCount());
  }

  private static <T> @Nullable T either(@Nullable T first, @Nullable T second) {
    return first != null ? first : second;
  }
}
