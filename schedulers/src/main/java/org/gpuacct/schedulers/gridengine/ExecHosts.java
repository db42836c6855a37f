package org.gpuacct.schedulers.gridengine;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.SchedulerNode;
import org.w3c.dom.Element;

/** Asks qmaster for its hosts with GPUs. */
final class ExecHosts {
  private static final long COUNT_KEPT_MS = 10 * 60_000;

  private record Count(long askedMs, int gpus) {}

  private final Cell cell;
  private final Map<String, Count> counts = new HashMap<>();

  ExecHosts(Cell cell) {
    this.cell = cell;
  }

  List<SchedulerNode> withGpus(GpuComplex complex) {
    List<SchedulerNode> nodes = new ArrayList<>();
    for (Element host :
        QstatXml.elements(
            QstatXml.document(cell.run("qhost", "-xml", "-q", "-F", complex.name()).outOrFail()),
            "host")) {
      String name = host.getAttribute("name");
      boolean hasOwnGpus =
          QstatXml.elements(host, "resourcevalue").stream()
              .anyMatch(value -> value.getAttribute("dominance").startsWith("h"));
      int gpus = hasOwnGpus ? count(name, complex) : 0;
      List<String> states =
          QstatXml.elements(host, "queuevalue").stream()
              .filter(value -> value.getAttribute("name").equals("state_string"))
              .map(value -> state(value.getTextContent()))
              .toList();
      if (gpus > 0) {
        boolean isOpen = states.contains("ok");
        nodes.add(
            new SchedulerNode(
                    PastJob.shortName(name),
                    isOpen ? "ok" : states.isEmpty() ? "no queue" : states.getFirst(),
                    isOpen,
                    gpus)
                .in(
                    QstatXml.elements(host, "queue").stream()
                        .map(queue -> queue.getAttribute("name"))
                        .toList()));
      }
    }
    return nodes;
  }

  /** Of a queue on a host. One that is in alarm, or gives way to another, is only full. */
  private static String state(String letters) {
    if (letters.contains("u")) {
      return "unreachable";
    }
    if (letters.matches(".*[Eco].*")) {
      return "error";
    }
    return letters.matches(".*[dD].*")
        ? "disabled"
        : letters.matches(".*[sC].*") ? "suspended" : "ok";
  }

  /** qhost tells only how many are left, and each host's own count takes a call. */
  private int count(String host, GpuComplex complex) {
    long nowMs = Clocks.SYSTEM.monotonicMs();
    Count known = counts.get(host);
    if (known == null || nowMs - known.askedMs() > COUNT_KEPT_MS) {
      Matcher value =
          Pattern.compile(
                  "(?m)^complex_values\\s+(?:.*[, ])?"
                      + Pattern.quote(complex.name())
                      + "=(\\d{1,6})")
              .matcher(cell.run("qconf", "-se", host).outOrFail().replaceAll("\\\\\\R\\s*", ""));
      known = new Count(nowMs, value.find() ? Integer.parseInt(value.group(1)) : 0);
      counts.put(host, known);
    }
    return known.gpus();
  }
}
