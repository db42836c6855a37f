package org.gpuacct.server.policy;

import java.util.List;
import org.gpuacct.reports.Exemption;
import org.gpuacct.server.store.MessageTable;

/**
 * All that the policy goes by.
 *
 * @param maxSnoozeMs for one attempt, added up
 * @param channel the one on which a warning must have arrived
 */
public record PolicySettings(
    List<Rule> rules,
    List<Exemption> exemptions,
    int maxActionsPerHour,
    long maxSnoozeMs,
    double stallPowerPct,
    MessageTable.Channel channel,
    String warningText,
    String actionText) {}
