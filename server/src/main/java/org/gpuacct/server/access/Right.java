package org.gpuacct.server.access;

import java.util.Set;

/** What a caller may do. Within that, its scope says which jobs it sees. */
public enum Right {
  READ_JOBS("this token only vouches for users; ask through the agent on its host"),
  READ_REPORTS("a compute node knows only its own jobs; ask for reports on a login node"),
  READ_CLUSTER(
      "only admins and support staff see nodes, faults, unassigned use and simulations, and not from a compute node; `gpuacct top` shows your own GPUs"),
  READ_NODE_STATUS("only admins and support staff, and a node with its token, see how nodes fare"),
  NOTIFY("only users can send that notice; ask through the agent on their host"),
  SNOOZE("only a job's owner can snooze it; ask through the agent on their host"),
  GET_CREDENTIALS(
      "links and personal tokens are handed out on a login node; run the command there"),
  SEND_SAMPLES("only a node's token, or root on the server's host, may act as an agent"),
  STEWARD(
      "only a steward's token, or root on the server's host, may act as the steward; see `gpuacct token create --help`"),
  ADMINISTER("only an admin on the server's own host may do that; log in there, or ask one");

  static final Set<Right> READING = Set.of(READ_JOBS, READ_REPORTS, READ_CLUSTER, READ_NODE_STATUS);

  private final String refusal;

  Right(String refusal) {
    this.refusal = refusal;
  }

  String refusal() {
    return refusal;
  }
}
