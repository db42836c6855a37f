package org.gpuacct.cli.view;

import java.util.List;
import java.util.function.IntFunction;
import org.gpuacct.core.Sample;
import org.gpuacct.core.report.JobReport;

/**
 * A job's report, and the samples behind it.
 *
 * @param samplesOf gives the samples of the report's GPU at a position, in order of time. It may
 *     ask the server, so that a large job is never in memory whole.
 */
public record SampledJob(JobReport report, IntFunction<List<Sample>> samplesOf) {}
