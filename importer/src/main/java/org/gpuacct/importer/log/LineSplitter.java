package org.gpuacct.importer.log;

import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.schedulers.history.CellSplitter;
import org.jspecify.annotations.Nullable;

/** One way in which a log's text divides into lines of cells. */
interface LineSplitter {
  /** Takes a log, and all of its text or its start. The result gives null after the last line. */
  Supplier<@Nullable LogLine> lines(TextInput input, Reader text);

  /** Those that a log's start may be written in. */
  static List<LineSplitter> fitting(String head) {
    if (SmiScreens.areIn(head)) {
      return List.of(new SmiScreens());
    }
    List<LineSplitter> all = new ArrayList<>();
    for (char separator : CellSplitter.SEPARATORS.toCharArray()) {
      all.add(new CsvSplitter(separator, head.contains(separator + " \"")));
    }
    if (SpaceSplitter.hasHeader(head)) {
      all.add(new SpaceSplitter());
    }
    return all;
  }
}
