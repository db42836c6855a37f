package org.gpuacct.protocol.format;

import java.util.List;
import org.gpuacct.model.SchedulerNode;

/** All of a cluster's GPU nodes, as the steward heard of them. */
public record NodeList(String cluster, List<SchedulerNode> nodes) {

  private static final Codec<SchedulerNode> NODE =
      new Codec<>(
          0,
          (out, one) ->
              out.text(1, one.name())
                  .text(2, one.state())
                  .flag(3, one.takesJobs())
                  .number(4, one.gpuCount())
                  .text(5, one.request())
                  .flag(6, one.isAsleep())
                  .list(7, Codecs.TEXT, one.partitions()),
          in ->
              new SchedulerNode(
                  in.text(1),
                  in.text(2),
                  in.flag(3),
                  in.integer(4),
                  in.text(5),
                  in.flag(6),
                  in.list(7, Codecs.TEXT)));

  private static final Codec<NodeList> CODEC =
      new Codec<>(
          0,
          (out, one) -> out.text(1, one.cluster()).list(2, NODE, one.nodes()),
          in -> new NodeList(in.text(1), in.list(2, NODE)));

  public byte[] encode() {
    return CODEC.encode(this);
  }

  public static NodeList decode(byte[] bytes) {
    return CODEC.decode("node list", bytes);
  }
}
