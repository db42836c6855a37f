package org.gpuacct.reports;

import org.jspecify.annotations.Nullable;

/**
 * One period, for those to whom a centre or a manager answers.
 *
 * @param subject whose jobs it is about
 * @param bill null where the site has set no price and no budget
 */
public record CentreReport(
    String subject,
    UsageReport months,
    WaitsReport waits,
    UsageReport accounts,
    UsageReport memory,
    PolicyEffect policy,
    @Nullable Bill bill) {}
