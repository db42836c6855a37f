package org.gpuacct.cli.command;

import java.nio.file.Path;
import org.gpuacct.app.Backups;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "backup",
    description =
        "On the server's host: save all its data to a file while it runs, or restore that file.",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  gpuacct backup /backup/gpuacct.bak",
      "  gpuacct backup --restore /backup/gpuacct.bak"
    })
final class BackupCommand extends BaseCommand {
  @Parameters(
      paramLabel = "FILE",
      description = "The backup. It holds the server's key too, so other users cannot read it.")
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
