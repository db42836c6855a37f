package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.Lines;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Suspension;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.RecordedUsage;

/** The log that a submit file names. It has every run of its jobs, but not whose they are. */
final class EventLog {
  private static final Pattern START =
      Pattern.compile(
          "(?m)^\"?(\\d{3}) \\((\\d{1,9})\\.(\\d{1,9})\\.\\d+\\) (\\d{4}-\\d\\d-\\d\\d|(\\d\\d)/\\d\\d)[ T](\\S+)");
  private static final Pattern HOST = Pattern.compile("SlotName: (\\S+)|alias=([\\w.-]+)");
  private static final Pattern GRANTED =
      Pattern.compile("(?im)^[ \\t]*(?:GPUs|GPUsProvisioned|RequestGPUs) = (\\d{1,6})\\b");
  private static final Pattern NAMED =
      Pattern.compile("(?im)^[ \\t]*(?:Available|Assigned)GPUs = (.*)");
  private static final Pattern MODEL = Pattern.compile("DeviceName = \"([^\"]+)\"");

  /** What lists all of a slot's resources, and so shows that it had no GPU. */
  private static final Pattern ALL_RESOURCES = Pattern.compile("(?im)^[ \\t]*Cpus *[:=]");

  private static final Pattern SECONDS_ROW =
      Pattern.compile("(?m)^[ \\t]*TimeExecute[^:\\n]*: *(\\d{1,9})\\b");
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
  private record Run(long startMs, StringBuilder events, List<Long> marksMs) {
    long suspendedMs(long endMs) {
      long ms = 0;
      for (int i = 0; i < marksMs.size(); i += 2) {
        ms += (i + 1 < marksMs.size() ? marksMs.get(i + 1) : endMs) - marksMs.get(i);
      }
      return ms;
    }
  }

  /** A run that is over, with the text of its start and that of its end. */
  private record Ended(String id, Run run, long endMs, JobState state, String text, long line) {}

  private final HistoryFile file;
  private final Map<String, Run> running = new HashMap<>();

  /** A hold, a removal or a crash lists no resources, and another run of the job may. */
  private final List<Ended> untold = new ArrayList<>();

  private final Map<String, Integer> gpusByJob = new HashMap<>();
  private final Set<String> started = new HashSet<>();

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
    file.eachPlainLine(log::add);
    log.running.forEach((_, _) -> file.pass(HistoryFile.LeftOut.NOT_ENDED));
    log.untold.forEach(log::keepUntold);
  }

  /** After a crash, an event may lack the dots that end it. */
  private void add(String line) {
    boolean isEnd = line.startsWith("...");
    String text = isEnd || START.matcher(line).lookingAt() ? event.toString() : "";
    if (isEnd || !text.isEmpty()) {
      event.setLength(0);
    }
    if (!isEnd && event.length() < Lines.MAX_LENGTH) {
      event.append(line).append('\n');
    }
    if (isEnd ? !text.isBlank() : START.matcher(text).find()) {
      addEvent(text);
    }
  }

  private void addEvent(String text) {
    Matcher start = START.matcher(text);
    if (!start.find()) {
      throw new BadLine("the event that ends there has no heading");
    }
    String id = Integer.parseInt(start.group(2)) + "." + Integer.parseInt(start.group(3));
    String code = start.group(1);
    Run run = running.get(id);
    if (code.equals("001")) {
      started.add(id);
      if (running.put(
              id, new Run(timesMs(start).getFirst(), new StringBuilder(text), new ArrayList<>()))
          != null) {
        file.pass(
            HistoryFile.LeftOut.NOT_ENDED,
            "some runs have no end in it, as after a crash; each node's startd_history has them");
      }
    } else if (code.equals("028") && run != null && run.events().length() < Lines.MAX_LENGTH) {
      run.events().append(text);
    } else if (code.matches("01[01]") && run != null) {
      if (code.equals(run.marksMs().size() % 2 == 0 ? "010" : "011")) {
        run.marksMs().add(timesMs(start).getFirst());
      }
    } else if (ENDS.containsKey(code)) {
      JobState state = text.contains("(return value 0)") ? JobState.COMPLETED : ENDS.get(code);
      if (run != null) {
        running.remove(id);
        long endMs =
            timesMs(start).stream().filter(ms -> ms >= run.startMs()).findFirst().orElse(0L);
        end(new Ended(id, run, endMs, state, text, file.lines().number()));
      } else if (code.matches("00[459]") && started.add(id)) {
        endWithoutStart(id, timesMs(start).getFirst(), state, text);
      }
    }
  }

  /** Its start is in the log that was there before, or there was none. */
  private void endWithoutStart(String id, long endMs, JobState state, String text) {
    long ranMs = 1000L * requireNonNullElse(KeyValues.number(first(SECONDS_ROW, text)), 0L);
    if (state == JobState.CANCELLED) {
      file.pass(HistoryFile.LeftOut.NOT_STARTED);
    } else if (ranMs > 0) {
      end(
          new Ended(
              id,
              new Run(endMs - ranMs, new StringBuilder(), List.of()),
              endMs,
              state,
              text,
              file.lines().number()));
    } else {
      file.pass(
          HistoryFile.LeftOut.START_UNKNOWN,
          "some runs began before it; put the older log in front, as in `cat log.old log | gpuacct import htcondor -`");
    }
  }

  private void end(Ended ended) {
    String begun = ended.run().events().toString();
    String named = first(NAMED, begun);
    List<String> row = row(ended.text());
    Double gpus =
        Stream.of(
                row.isEmpty() ? "" : row.getLast(),
                first(GRANTED, begun),
                named.matches(".*\\w.*") && !named.equals("undefined")
                    ? String.valueOf(named.split(",", -1).length)
                    : "",
                ALL_RESOURCES.matcher(begun + ended.text()).find() ? "0" : "")
            .flatMap(text -> Stream.ofNullable(RecordedUsage.number(text)))
            .findFirst()
            .orElse(null);
    if (gpus == null) {
      untold.add(ended);
    } else {
      int count = (int) Math.min(1e6, Math.ceil(gpus));
      gpusByJob.put(ended.id(), count);
      keep(ended, count);
    }
  }

  private void keepUntold(Ended ended) {
    Integer gpus = gpusByJob.get(ended.id());
    if (gpus == null) {
      file.pass(
          HistoryFile.LeftOut.GPUS_UNKNOWN,
          "it does not tell the GPUs of some runs that a hold, a removal or a crash ended; the history does");
      return;
    }
    try {
      keep(ended, gpus);
    } catch (BadLine e) {
      file.skipped().add(ended.line(), Failure.reason(e));
    }
  }

  /** The usage, the request and the grant of its GPUs; the first ones may be missing. */
  private static List<String> row(String text) {
    Matcher row = GPU_ROW.matcher(text);
    return row.find() ? List.of(row.group(1).strip().split(" +", -1)) : List.of();
  }

  private void keep(Ended ended, int gpus) {
    if (gpus == 0) {
      file.pass(HistoryFile.LeftOut.NO_GPUS);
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
                file.options().cluster().apply(""),
                ended.id(),
                JobIds.user(user, ""),
                "",
                "",
                null,
                gpus)
            .orElseThrow();
    Run run = ended.run();
    String begun = run.events().toString();
    Matcher assigned = GPU_ROW.matcher(ended.text());
    List<String> row = row(ended.text());
    List<String> models =
        MODEL.matcher(begun).results().map(model -> model.group(1)).distinct().toList();
    file.add(
        new JobFacts(attempt, "", ended.state(), run.startMs(), ended.endMs())
            .suspended(Suspension.of(run.suspendedMs(ended.endMs()))),
        History.places(
            first(HOST, begun),
            gpus,
            assigned.find() ? assigned.group(2) : first(NAMED, begun).replace("GPUs_GPU_", "GPU-")),
        History.recorded(
            gpus,
            row.size() == 3 ? RecordedUsage.number(row.getFirst()) : null,
            null,
            RecordedUsage.number(first(MEMORY_ROW, ended.text()))),
        models.size() == 1 ? List.of(new PastJob.Gpus(models.getFirst(), gpus, 1)) : List.of());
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
