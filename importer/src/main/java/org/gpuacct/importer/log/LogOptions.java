package org.gpuacct.importer.log;

import org.gpuacct.host.text.FileHints;
import org.jspecify.annotations.Nullable;

/**
 * What a user says of a log that does not say it itself. Each may be left out.
 *
 * @param intervalMs between one GPU's rows, in place of their times
 * @param gpuCount how many GPUs take turns in rows that name none
 * @param startMs of a log that has no dates
 * @param isForReport whether it is only summed up, so that a long log's rows may be merged as they
 *     are read
 */
public record LogOptions(
    FileHints hints,
    @Nullable Long intervalMs,
    @Nullable Integer gpuCount,
    @Nullable Long startMs,
    boolean isForReport) {}
