package org.gpuacct.server.query;

import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.format.AgentStatus;
import org.gpuacct.server.store.AgentTable;

/** A node that has fewer GPUs than its scheduler hands out, or fewer cards than it has had. */
public record GpuShortage(int seen, int expected) {
  /** Takes the scheduler's word on the node, if it has one. */
  public static Optional<GpuShortage> of(AgentTable.Row agent, Optional<SchedulerNode> listed) {
    AgentStatus status = agent.status();
    return Stream.of(
            new GpuShortage(status.gpuCount(), listed.map(SchedulerNode::gpuCount).orElse(0)),
            new GpuShortage(status.cardCount(), agent.usualCardCount()))
        .filter(one -> status.isCountFinal() && one.seen < one.expected)
        .findFirst();
  }

  public String text() {
    return "the drivers show " + seen + " of " + Units.count(expected, "GPU");
  }
}
