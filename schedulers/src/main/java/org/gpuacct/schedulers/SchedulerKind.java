package org.gpuacct.schedulers;

import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.history.HistoryFile;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler's entry points.
 *
 * @param present whether this host is part of such a cluster
 * @param trial null where no job can be submitted
 * @param currentJob the id of the job that an environment belongs to
 * @param history reads a file of its past jobs; null where it keeps none
 * @param choosesGpus whether it can give a job particular GPUs; if not, gpuacct's hook does
 */
public record SchedulerKind(
    String name,
    BooleanSupplier present,
    Function<Site, NodeScheduler> node,
    Function<Site, Controller> controller,
    Hooks hooks,
    @Nullable TrialJob trial,
    Function<Map<String, String>, Optional<String>> currentJob,
    @Nullable Consumer<HistoryFile> history,
    boolean choosesGpus,
    SchedulerSyntax phrases) {}
