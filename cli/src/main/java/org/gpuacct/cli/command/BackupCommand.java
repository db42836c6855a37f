package org.gpuacct.cli.command;

import java.nio.file.Path;
import org.gpuacct.app.Backups;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "backup",
    description =
        "On the server's host: copy all its data into a file, while it runs. Or put that back.",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  gpuacct backup /backup/gpuacct.bak",
      "  gpuacct backup --restore /backup/gpuacct.bak"
    })
final class BackupCommand extends BaseCommand {
  @Parameters(
      paramLabel = "FILE",
      description = "It holds the server's key too, and is closed to other users.")
  Path file = Path.of("");

  @Option(
      names = "--restore",
      description =
          "Fill the configured store, which must be empty, from the file. The server must be stopped.")
  boolean isRestore;

  @Override
  int call() {
    new Backups(config(), file).run(isRestore);
    return 0;
  }
}
