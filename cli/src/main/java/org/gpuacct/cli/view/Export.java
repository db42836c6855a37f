package org.gpuacct.cli.view;

import java.io.StringWriter;
import java.util.Collection;
import java.util.function.Supplier;
import org.gpuacct.host.Terminal;
import org.gpuacct.reports.output.Csv;
import org.gpuacct.reports.output.Json;
import org.jspecify.annotations.Nullable;

/** Writes records to standard output as they come, so that there may be any number. */
public final class Export {
  /** The second has one object to a line. */
  public enum Form {
    CSV,
    JSONL,
    JSON
  }

  private final Terminal out;
  private final Form form;
  private final StringWriter text = new StringWriter();
  private final Csv csv = new Csv(text);
  private long count;

  public Export(Terminal out, Form form, Collection<String> header) {
    this.form = form;
    this.out = out;
    if (form == Form.CSV) {
      csv.row(header.stream());
    }
  }

  /** Takes the record as a row of cells, and as an object. */
  public void add(Supplier<Collection<? extends @Nullable Object>> cells, Supplier<Object> object) {
    switch (form) {
      case CSV -> csv.row(cells.get().stream());
      case JSONL -> text.append(Json.line(object.get())).append('\n');
      case JSON -> text.append(count == 0 ? "[\n" : ",\n").append(Json.line(object.get()));
    }
    if (++count % 1_000 == 0) {
      flush();
    }
  }

  public long count() {
    return count;
  }

  /** One that fails does not get this far, and so has no closing bracket. */
  public void finish() {
    text.append(form != Form.JSON ? "" : count == 0 ? "[]\n" : "\n]\n");
    csv.close();
    flush();
  }

  private void flush() {
    out.print(text.toString());
    text.getBuffer().setLength(0);
  }
}
