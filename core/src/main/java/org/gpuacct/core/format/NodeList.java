package org.gpuacct.core.format;

import java.util.List;
import org.gpuacct.core.SchedulerNode;

/** All of a cluster's GPU nodes, as the steward heard of them. */
public record NodeList(String cluster, List<SchedulerNode> nodes) {
  private static final int VERSION = 1;

  public byte[] encode() {
    return new Encoder()
        .number(VERSION)
        .text(cluster)
        .list(
            nodes,
            (out, node) ->
                out.text(node.name())
                    .text(node.state())
                    .flag(node.takesJobs())
                    .number(node.gpuCount()))
        .toBytes();
  }

  public static NodeList decode(byte[] bytes) {
    Decoder in = new Decoder(bytes).version("node list", VERSION);
    return new NodeList(
        in.text(),
        in.list(one -> new SchedulerNode(one.text(), one.text(), one.flag(), one.integer())));
  }
}
