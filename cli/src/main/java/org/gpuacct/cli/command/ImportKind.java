package org.gpuacct.cli.command;

import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.schedulers.registry.Schedulers;

/** What {@code import} reads, and the flags that go with it. */
enum ImportKind {
  /** It goes by the name of its scheduler. */
  HISTORY(
      "--dry-run --format --columns --zone --day-first --month-first --resource --gpus-per --shares-per-gpu --user --year"),
  SLURM_EVENTS("--since --zone --day-first --month-first"),
  NVIDIA_SMI(
      "--dry-run --format --columns --zone --day-first --month-first --node --interval --start --gpus"),
  PROMETHEUS("--dry-run --format --since --until --period --select --node-label --secret-file"),
  FORGET("--node");

  private final String flags;

  ImportKind(String flags) {
    this.flags = flags;
  }

  /** Takes it in lower case. */
  static Optional<ImportKind> named(String word) {
    return Schedulers.historyNamed(word).isPresent()
        ? Optional.of(HISTORY)
        : withOwnWords().filter(kind -> kind.word().equals(word)).findFirst();
  }

  boolean takes(String flag) {
    return flag.equals("--cluster") || List.of(flags.split(" ", -1)).contains(flag);
  }

  private String word() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static Stream<ImportKind> withOwnWords() {
    return Stream.of(values()).filter(kind -> kind != HISTORY);
  }

  /** Lists them for the help. */
  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Stream.concat(
              Schedulers.names().stream().filter(name -> Schedulers.historyNamed(name).isPresent()),
              withOwnWords().map(ImportKind::word))
          .iterator();
    }
  }
}
