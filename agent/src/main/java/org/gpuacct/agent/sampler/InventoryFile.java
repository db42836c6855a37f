package org.gpuacct.agent.sampler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.gpus.Visibility;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.protocol.format.StateFile;
import org.gpuacct.schedulers.KeyValues;

/**
 * The file from which a prolog learns the host's GPUs, so that it needs neither driver nor agent.
 * Its first line has each vendor's variable with the value that hides all. Each other line is one
 * GPU that can be handed out, in the driver's order.
 */
public final class InventoryFile {
  private static final long SICK_AFTER_MS = 5_000;
  private static final String HEAD = "version=1";

  /**
   * A line, but for its state.
   *
   * @param word what stands for it in its variable; a dash if only numbers do
   * @param numbers how many of them it takes up there
   */
  private record Line(
      String uuid,
      String file,
      int index,
      String variable,
      String word,
      int numbers,
      boolean canClose) {
    static Line of(String[] words) {
      return new Line(
          words[0],
          words[1],
          KeyValues.count(words[2]),
          words[4],
          words[5],
          KeyValues.count(words[6]),
          Boolean.parseBoolean(words[7]));
    }

    String text(String state) {
      return String.join(
          " ",
          uuid,
          file,
          String.valueOf(index),
          state,
          variable,
          word,
          String.valueOf(numbers),
          String.valueOf(canClose));
    }

    boolean givesWayTo(Line other) {
      return variable.equals(other.variable)
          && (index == other.index || (!file.equals("-") && file.equals(other.file)));
    }
  }

  private record Answer(long atMs, String state) {}

  private final StateFile file;
  private final Map<String, Line> lines = new LinkedHashMap<>();
  private final Map<String, Answer> answers = new HashMap<>();
  private List<GpuIdentity> listed = List.of();
  private Map<String, String> written = Map.of();

  /** A GPU that was listed before and does not answer now stays listed, as sick. */
  public InventoryFile(Path folder) throws IOException {
    file = new StateFile(folder.resolve("gpus"));
    file.restore(
        saved ->
            new String(saved, UTF_8)
                .lines()
                .skip(1)
                .map(line -> line.split(" ", -1))
                .filter(words -> words.length == 8)
                .forEach(words -> lines.put(words[0], Line.of(words))));
  }

  /** With no reading at all, the fault is more likely this process's than that of every GPU. */
  public void update(List<Reading> readings, long nowMs) {
    if (readings.isEmpty()) {
      return;
    }
    List<GpuIdentity> gpus = new ArrayList<>();
    readings.forEach(reading -> gpus.add(reading.identity()));
    boolean isNew = !gpus.equals(listed);
    if (isNew) {
      listed = gpus;
      Vendors.of(gpus).forEach((vendor, own) -> list(vendor.visibility(), own));
    }
    for (Reading reading : readings) {
      List<GpuProcess> processes = reading.processes();
      Answer before = answers.get(reading.identity().unit());
      boolean isBusy =
          processes == null
              ? before != null && before.state().equals("busy")
              : !processes.isEmpty();
      answers.put(
          reading.identity().unit(),
          new Answer(
              nowMs,
              !reading.identity().isForJobs(gpus) ? "integrated" : isBusy ? "busy" : "idle"));
    }
    Map<String, String> states = new HashMap<>();
    for (String uuid : lines.keySet()) {
      Answer answer = answers.get(uuid);
      states.put(
          uuid, answer == null || nowMs - answer.atMs() > SICK_AFTER_MS ? "sick" : answer.state());
    }
    if (isNew || !states.equals(written)) {
      written = file.save(text(states).getBytes(UTF_8)) ? states : Map.of();
    }
  }

  private String text(Map<String, String> states) {
    StringBuilder head = new StringBuilder(HEAD);
    StringBuilder body = new StringBuilder();
    for (Vendor vendor : Vendors.ALL) {
      Visibility visibility = vendor.visibility();
      int length = body.length();
      for (Line line : lines.values()) {
        if (line.variable().equals(visibility.variable())) {
          body.append(line.text(states.getOrDefault(line.uuid(), "sick"))).append('\n');
        }
      }
      if (body.length() > length) {
        head.append(' ').append(visibility.variable()).append('=').append(visibility.none());
      }
    }
    return head.append('\n').append(body).toString();
  }

  private void list(Visibility visibility, List<GpuIdentity> gpus) {
    Map<String, Line> present = new LinkedHashMap<>();
    for (GpuIdentity gpu : gpus) {
      present.put(
          gpu.unit(),
          new Line(
              gpu.unit(),
              requireNonNullElse(gpu.gpu().deviceFile(), "-"),
              gpu.gpu().index(),
              visibility.variable(),
              visibility.fixedWord(gpu).orElse("-"),
              (int)
                  gpus.stream().distinct().filter(other -> other.unit().equals(gpu.unit())).count(),
              visibility.canCloseDeviceFiles()));
    }
    // A card may have been replaced, or sliced anew.
    List<Line> all = new ArrayList<>(present.values());
    lines.values().stream()
        .filter(
            old ->
                !present.containsKey(old.uuid())
                    && present.values().stream().noneMatch(old::givesWayTo))
        .forEach(all::add);
    all.sort(Comparator.comparingInt(Line::index));
    lines.clear();
    all.forEach(line -> lines.put(line.uuid(), line));
  }
}
