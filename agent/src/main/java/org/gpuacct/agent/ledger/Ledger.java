package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.GpuFault;
import org.gpuacct.protocol.format.Codec;
import org.gpuacct.protocol.format.Codecs;

/** Who holds which GPU here, and which runs have lately ended. One thread uses it. */
public final class Ledger {

  /** For this long, a scheduler may list a job as running whose release has been seen. */
  private static final long LISTED_AFTER_END_MS = 10 * 60_000;

  private record Release(String nodeAndId, long atMs) {}

  private record Saved(List<String> nodes, List<Holding> holdings, List<Release> releases) {}

  private static final Codec<Release> RELEASE =
      new Codec<>(
          0,
          (out, end) -> out.text(1, end.nodeAndId).number(2, end.atMs),
          in -> new Release(in.text(1), in.number(2)));
  private static final Codec<Saved> SAVED =
      new Codec<>(
          2,
          (out, saved) ->
              out.list(1, Codecs.TEXT, saved.nodes)
                  .list(2, Holding.CODEC, saved.holdings)
                  .list(3, RELEASE, saved.releases),
          in -> new Saved(in.list(1, Codecs.TEXT), in.list(2, Holding.CODEC), in.list(3, RELEASE)));

  private final Holdings holdings;
  private final Set<String> nodes = new TreeSet<>();
  private final List<Release> releases = new ArrayList<>();

  public Ledger(
      List<String> nodes,
      Timeline timeline,
      KnownGpus knownGpus,
      Consumer<List<Allocation>> publish,
      Consumer<GpuFault> report) {
    this.nodes.addAll(nodes);
    this.holdings = new Holdings(knownGpus, timeline::nowMs, publish, report);
  }

  Holdings holdings() {
    return holdings;
  }

  Set<String> nodes() {
    return nodes;
  }

  /** Returns whether it is new. */
  boolean addNode(String node) {
    return nodes.add(node);
  }

  void noteRelease(String node, AttemptKey key, long atMs) {
    Release release = new Release(node + " " + key.rawId(), atMs);
    releases.removeIf(end -> end.nodeAndId.equals(release.nodeAndId));
    releases.add(release);
  }

  /** When the latest run under an id ended here; 0 if none has lately. */
  long releasedMs(String node, AttemptKey key) {
    String wanted = node + " " + key.rawId();
    return releases.stream()
        .filter(end -> end.nodeAndId.equals(wanted))
        .mapToLong(Release::atMs)
        .findFirst()
        .orElse(0);
  }

  /** Drops the old ones, but for those of jobs that a listing still has. */
  void forgetReleases(long listedMs, Set<AttemptKey> running) {
    releases.removeIf(
        end ->
            end.atMs < listedMs - LISTED_AFTER_END_MS
                && running.stream().noneMatch(key -> end.nodeAndId.endsWith(" " + key.rawId())));
  }

  byte[] save() {
    return SAVED.encode(new Saved(List.copyOf(nodes), holdings.all(), releases));
  }

  void restore(byte[] bytes) {
    Saved saved = SAVED.decode("ledger", bytes);
    nodes.addAll(saved.nodes);
    saved.holdings.forEach(holdings::open);
    releases.addAll(saved.releases);
  }
}
