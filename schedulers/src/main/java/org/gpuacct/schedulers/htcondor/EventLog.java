package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.Suspension;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.core.text.Lines;
import org.gpuacct.schedulers.Pairs;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.Recorded;

/** The log that a submit file names. It has every run of its jobs, but not whose they are. */
final class EventLog {
  private static final Pattern START =
      Pattern.compile(
          "(?m)^(\\d{3}) \\((\\d{1,9})\\.(\\d{1,9})\\.\\d+\\) (\\d{4}-\\d\\d-\\d\\d|(\\d\\d)/\\d\\d)[ T](\\S+)");
  private static final Pattern HOST = Pattern.compile("SlotName: (\\S+)|alias=([\\w.-]+)");
  private static final Pattern GRANTED = Pattern.compile("(?im)^\\s*GPUs = (\\d{1,6})");
  private static final Pattern GPU_ROW =
      Pattern.compile("(?im)^[ \\t]*GPUs(?: \\(\\w+\\))? *:([ \\d.]*)(.*)");
  private static final Pattern MEMORY_ROW =
      Pattern.compile("(?im)^[ \\t]*GPUsMemory[^:\\n]*: *([\\d.]+)");
  private static final Map<String, JobState> ENDS =
      Map.of(
          "004",
          JobState.REQUEUED,
          "005",
          JobState.FAILED,
          "007",
          JobState.REQUEUED,
          "009",
          JobState.CANCELLED,
          "012",
          JobState.HELD,
          "024",
          JobState.NODE_FAIL);

  /** Its marks are the times at which it was suspended and resumed, in turn. */
  private record Run(long startMs, String event, List<Long> marksMs) {
    long suspendedMs(long endMs) {
      long ms = 0;
      for (int i = 0; i < marksMs.size(); i += 2) {
        ms += (i + 1 < marksMs.size() ? marksMs.get(i + 1) : endMs) - marksMs.get(i);
      }
      return ms;
    }
  }

  private final HistoryFile file;
  private final Map<String, Run> running = new HashMap<>();
  private final StringBuilder event = new StringBuilder();
  private int yearsPassed;
  private int month;

  private EventLog(HistoryFile file) {
    this.file = file;
  }

  static boolean isOne(HistoryFile file) {
    return START.matcher(file.input().head()).find();
  }

  static void read(HistoryFile file) {
    EventLog log = new EventLog(file);
    file.recognise();
    file.eachLine(log::add);
    log.running.forEach((_, _) -> file.pass(HistoryFile.Passed.NOT_ENDED));
  }

  private void add(String line) {
    if (!line.startsWith("...")) {
      event.append(event.length() < Lines.MAX_LENGTH ? line + "\n" : "");
      return;
    }
    String text = event.toString();
    event.setLength(0);
    Matcher start = START.matcher(text);
    if (!start.find()) {
      throw new BadLine("the event that ends there has no heading");
    }
    String id = Integer.parseInt(start.group(2)) + "." + Integer.parseInt(start.group(3));
    if (start.group(1).equals("001")) {
      running.put(id, new Run(timesMs(start).getFirst(), text, new ArrayList<>()));
    } else if (start.group(1).matches("01[01]") && running.containsKey(id)) {
      List<Long> marksMs = requireNonNull(running.get(id)).marksMs();
      if (start.group(1).equals(marksMs.size() % 2 == 0 ? "010" : "011")) {
        marksMs.add(timesMs(start).getFirst());
      }
    } else if (ENDS.containsKey(start.group(1)) && running.containsKey(id)) {
      Run run = running.remove(id);
      long endMs = timesMs(start).stream().filter(ms -> ms >= run.startMs()).findFirst().orElse(0L);
      end(
          id,
          run,
          endMs,
          text.contains("(return value 0)") ? JobState.COMPLETED : ENDS.get(start.group(1)),
          text);
    }
  }

  /** The row's numbers are the usage, the request and the grant; the first ones may be missing. */
  private void end(String id, Run run, long endMs, JobState state, String text) {
    Matcher row = GPU_ROW.matcher(text);
    boolean hasRow = row.find();
    List<String> numbers =
        hasRow
            ? List.of(row.group(1).strip().split(" +", -1))
            : List.of(first(GRANTED, run.event()));
    int gpus = Pairs.count(numbers.getLast());
    if (gpus == 0) {
      file.pass(HistoryFile.Passed.NO_GPUS);
      return;
    }
    String user = file.options().user();
    if (user == null) {
      throw file.input()
          .refusal(
              "is a job's event log, which names no owner; give --user NAME, or import the history");
    }
    Attempt attempt =
        JobIds.attempt(
                file.options().cluster().apply(""), id, JobIds.user(user, ""), "", "", null, gpus)
            .orElseThrow();
    file.add(
        new JobFacts(attempt, "", state, run.startMs(), endMs)
            .suspended(Suspension.of(run.suspendedMs(endMs))),
        History.places(
            first(HOST, run.event()),
            gpus,
            hasRow
                ? row.group(2)
                : run.event()
                    .lines()
                    .filter(line -> line.contains("AvailableGPUs"))
                    .findFirst()
                    .orElse("")
                    .replace("GPUs_GPU_", "GPU-")),
        History.recorded(
            gpus,
            numbers.size() == 3 ? Recorded.number(numbers.getFirst()) : null,
            null,
            Recorded.number(first(MEMORY_ROW, text))));
  }

  private List<Long> timesMs(Matcher start) {
    String date = start.group(4);
    if (start.group(5) != null) {
      Integer firstYear = file.options().year();
      if (firstYear == null) {
        throw file.input()
            .refusal("has dates without a year; give that of its first run with --year");
      }
      yearsPassed += Integer.parseInt(start.group(5)) < month - 1 ? 1 : 0;
      month = Integer.parseInt(start.group(5));
      date = (firstYear + yearsPassed) + "/" + date;
    }
    List<Long> meaningsMs = file.timestamps().meaningsMs(date + " " + start.group(6));
    if (meaningsMs.isEmpty()) {
      throw new BadLine("the event that ends there has no time");
    }
    return meaningsMs;
  }

  /** The first group that is there; empty without a match. */
  private static String first(Pattern pattern, String text) {
    return pattern
        .matcher(text)
        .results()
        .findFirst()
        .map(found -> found.group(1) != null ? found.group(1) : found.group(2))
        .orElse("");
  }
}
