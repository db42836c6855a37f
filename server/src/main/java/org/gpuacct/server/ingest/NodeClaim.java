package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Rejection;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.NodeTable;
import org.jspecify.annotations.Nullable;

/** A sender's word that it is a node, and perhaps has further names. */
final class NodeClaim {
  /** With one token on many hosts, a name stays with the address that uses it until then. */
  private static final long NAME_KEPT_MS = 5 * 60_000;

  private final Sender sender;

  /** Its own comes first. */
  private final List<NodeTable.Name> names;

  private NodeTable.@Nullable Node node;
  private @Nullable String takenName;

  /** Refuses a name that is not the sender's to use. */
  NodeClaim(Sender sender, String name, Stream<String> otherNames) {
    this.sender = sender;
    names =
        Stream.concat(Stream.of(name), otherNames)
            .distinct()
            .map(one -> new NodeTable.Name(sender.realm(), one, sender.address()))
            .toList();
    for (NodeTable.Name one : names) {
      if (!sender.maySpeakFor(one.name())) {
        throw new Rejection(
            Rejection.Reason.FORBIDDEN,
            "this host's token is for "
                + sender.nodes()
                + ", not for "
                + one.name()
                + "; give it its own token, or correct agent.node");
      }
    }
  }

  /**
   * Grants or refuses each, adds the nodes that are new, and notes that the further names are
   * alive.
   */
  static void settle(NodeTable table, List<NodeClaim> claims, long nowMs) {
    Iterator<Optional<NodeTable.Node>> found =
        table.find(claims.stream().flatMap(claim -> claim.names.stream()).toList()).iterator();
    Map<NodeTable.Name, NodeTable.Node> nodes = new HashMap<>();
    for (NodeClaim claim : claims) {
      claim.takenName = null;
      for (NodeTable.Name name : claim.names) {
        NodeTable.Node known = found.next().orElse(null);
        if (known != null && Objects.equals(known.address(), name.address())) {
          nodes.put(name, known);
        } else if (known != null
            && claim.sender.mayShareToken()
            && nowMs - known.heardMs() < NAME_KEPT_MS) {
          claim.takenName = name.name();
        }
      }
    }
    List<NodeClaim> granted = claims.stream().filter(NodeClaim::isGranted).toList();
    List<NodeTable.Name> fresh =
        granted.stream()
            .flatMap(claim -> claim.names.stream())
            .filter(name -> !nodes.containsKey(name))
            .toList();
    Iterator<NodeTable.Node> added = table.put(fresh, nowMs).iterator();
    fresh.forEach(name -> nodes.put(name, added.next()));
    granted.forEach(claim -> claim.node = nodes.get(claim.names.getFirst()));
    table.setHeard(
        granted.stream()
            .flatMap(claim -> claim.names.stream().skip(1))
            .map(name -> requireNonNull(nodes.get(name)).id())
            .toList(),
        nowMs);
  }

  Stream<Lock> locks() {
    return names.stream().map(name -> Lock.onNode(name.name()));
  }

  boolean isGranted() {
    return takenName == null;
  }

  /** As it was before this commit. */
  NodeTable.Node node() {
    return requireNonNull(node);
  }

  /** For after its commit, which goes on without those that are refused. */
  void requireGranted() {
    if (takenName != null) {
      throw new Rejection(
          Rejection.Reason.CONFLICT,
          "a host at another address is "
              + takenName
              + "; give each node its own name or, if this one has moved, wait "
              + NAME_KEPT_MS / 60_000
              + " minutes");
    }
  }
}
