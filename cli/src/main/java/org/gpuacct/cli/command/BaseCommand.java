package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.List;
import org.gpuacct.app.config.Config;
import org.gpuacct.host.Log;
import org.gpuacct.host.Terminal;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** What all commands share. */
public abstract class BaseCommand {
  private @Nullable Context context;

  /** Returns the exit status. */
  public int run(Context given) throws IOException, InterruptedException {
    context = given;
    return call();
  }

  abstract int call() throws IOException, InterruptedException;

  Context context() {
    return requireNonNull(context);
  }

  Terminal out() {
    return context().out();
  }

  int width() {
    return out().lineLimit();
  }

  Config config() {
    return Config.load(context().home());
  }

  ServerApi server() {
    return new ServerApi(Config.findServer(context().home()));
  }

  void print(String text) {
    out().print(text);
  }

  /** In place of a table with no rows, it says a sentence, if one is given. */
  <T> void printList(Format format, Class<T> type, List<T> rows, Table<T> table, String none) {
    if (rows.isEmpty() && format == Format.TABLE && !none.isEmpty()) {
      Log.say(none);
    } else {
      print(format.render(rows, type, rows, () -> table.render(rows, width())));
    }
  }
}
