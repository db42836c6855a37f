package org.gpuacct.schedulers.gridengine;

import java.io.IOException;
import java.io.StringReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.PastJob;
import org.gpuacct.schedulers.KeyValues;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** Reads {@code qstat -xml -r -g d}, which has an entry for each task and queue instance. */
final class QstatXml {
  private QstatXml() {}

  static List<JobFacts> parse(String output, String cluster, GpuComplex complex) {
    Map<String, List<Element>> tasks = new LinkedHashMap<>();
    for (Element entry : elements(document(output), "job_list")) {
      tasks
          .computeIfAbsent(
              GridEngine.id(text(entry, "JB_job_number"), text(entry, "tasks")),
              _ -> new ArrayList<>())
          .add(entry);
    }
    List<JobFacts> jobs = new ArrayList<>();
    tasks.forEach(
        (id, entries) -> {
          Element entry =
              entries.stream().filter(QstatXml::isMaster).findFirst().orElse(entries.getFirst());
          String start = text(entry, "JAT_start_time");
          String request =
              entries.stream()
                  .flatMap(one -> elements(one, "hard_request").stream())
                  .filter(one -> one.getAttribute("name").equals(complex.name()))
                  .map(Element::getTextContent)
                  .findFirst()
                  .orElse(null);
          int slots = entries.stream().mapToInt(one -> KeyValues.count(text(one, "slots"))).sum();
          List<String> hosts =
              entries.stream()
                  .map(one -> PastJob.shortName(text(one, "queue_name").replaceFirst(".*@", "")))
                  .distinct()
                  .toList();
          int gpus = complex.count(request, slots, hosts.size(), isMaster(entry));
          if (!start.matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?")) {
            throw new Failure("qstat -xml gives job " + id + " no start time that can be read");
          }
          jobs.add(
              new JobFacts(
                      GridEngine.attempt(
                          cluster,
                          id,
                          text(entry, "JB_owner"),
                          "",
                          text(entry, "queue_name").split("@", 2)[0],
                          gpus),
                      text(entry, "JB_name"),
                      text(entry, "state").matches(".*[sST].*")
                          ? JobState.SUSPENDED
                          : JobState.RUNNING,
                      Instant.parse(start + "Z").toEpochMilli(),
                      null)
                  .with(JobTraits.of(null, false, slots, false))
                  .on(hosts));
        });
    return jobs;
  }

  /** Asks {@code qstat -j} for jobs by their numbers. Those that have ended are left out. */
  static List<Element> details(Cell cell, List<String> numbers) {
    String output = cell.run("qstat", "-xml", "-j", String.join(",", numbers)).out();
    // The answer for jobs that have all just ended is not well-formed.
    return output.contains("<JB_job_number>")
        ? elements(document(output), "JB_job_number").stream()
            .map(number -> (Element) number.getParentNode())
            .toList()
        : List.of();
  }

  private static boolean isMaster(Element entry) {
    return !text(entry, "master").equals("SLAVE");
  }

  static Element document(String output) {
    try {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
      factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
      DocumentBuilder builder = factory.newDocumentBuilder();
      builder.setErrorHandler(new DefaultHandler());
      // qstat passes on control characters in a job's name, which XML forbids.
      return builder
          .parse(
              new InputSource(
                  new StringReader(
                      output.replaceAll("[\\x00-\\x08\\x0B-\\x1F\\uFFFE\\uFFFF]", "?"))))
          .getDocumentElement();
    } catch (ParserConfigurationException | SAXException | IOException e) {
      throw new Failure(
          "Grid Engine printed something that is not XML (" + Failure.reason(e) + ")", e);
    }
  }

  static List<Element> elements(Element parent, String tag) {
    NodeList nodes = parent.getElementsByTagName(tag);
    return IntStream.range(0, nodes.getLength()).mapToObj(i -> (Element) nodes.item(i)).toList();
  }

  static String text(Element parent, String tag) {
    return elements(parent, tag).stream().map(Element::getTextContent).findFirst().orElse("");
  }
}
