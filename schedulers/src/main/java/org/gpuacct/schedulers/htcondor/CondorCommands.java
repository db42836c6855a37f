package org.gpuacct.schedulers.htcondor;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.gpuacct.host.Programs;

/** HTCondor's own programs. */
record CondorCommands(Programs programs) {
  static final CondorCommands SYSTEM = new CondorCommands(Programs.SYSTEM);

  Programs.Result run(List<String> command) {
    return programs.run(command, _ -> {});
  }

  /** The empty text for a setting that is not defined. */
  String setting(String name) {
    Programs.Result result = run(List.of("condor_config_val", name));
    return result.err().startsWith("Not defined") ? "" : result.outOrFail().strip();
  }

  /**
   * A row for each ad, with the empty text for what is undefined. The tools print text raw, so
   * HTCondor is asked to blank the characters with which a job's owner could add cells or rows.
   */
  List<Map<String, String>> table(List<String> command, List<String> expressions) {
    List<String> line = new ArrayList<>(command);
    line.add("-autoformat:t");
    // A lone dot keeps an empty cell from being dropped at the start of a line.
    expressions.forEach(
        expression ->
            line.add(
                "replaceAll(\"[[:cntrl:]]\", strcat(\".\", (" + expression + ") ?: \"\"), \" \")"));
    List<Map<String, String>> rows = new ArrayList<>();
    for (String text : run(line).outOrFail().lines().toList()) {
      String[] cells = text.split("\t", -1);
      if (cells.length == expressions.size()) {
        Map<String, String> row = new HashMap<>();
        for (int i = 0; i < cells.length; i++) {
          row.put(expressions.get(i), cells[i].startsWith(".") ? cells[i].substring(1) : "");
        }
        rows.add(row);
      }
    }
    return rows;
  }

  /** It goes by its first collector, without the port. */
  String pool() {
    return setting("COLLECTOR_HOST").split("[:,?\\s]", 2)[0].toLowerCase(Locale.ROOT);
  }
}
