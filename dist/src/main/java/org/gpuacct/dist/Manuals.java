package org.gpuacct.dist;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.cli.Main;
import org.gpuacct.cli.command.Commands;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.codegen.docgen.manpage.ManPageGenerator;

/**
 * Writes the man pages as AsciiDoc, and the completion script, into the folder that it is given.
 */
public final class Manuals {
  private Manuals() {}

  public static void main(String[] arguments) throws IOException {
    Path folder = Path.of(arguments[0]);
    CommandLine commands = Main.commandLine(Commands.BY_NAME.values());
    Files.writeString(folder.resolve("completion"), AutoComplete.bash("gpuacct", commands));
    keepExamples(commands);
    System.exit(
        ManPageGenerator.generateManPage(
            folder.toFile(), null, new boolean[0], true, commands.getCommandSpec()));
  }

  /** AsciiDoc would run their lines together, and take their stars and quotes for its own. */
  private static void keepExamples(CommandLine command) {
    CommandLine.Model.UsageMessageSpec usage = command.getCommandSpec().usageMessage();
    String lines =
        String.join("%n", usage.footer()).replaceFirst("^%n(Examples?:%n| *Examples?: *)?", "");
    usage.footerHeading("Examples").footer("....%n" + lines + "%n....");
    command.getSubcommands().values().forEach(Manuals::keepExamples);
  }
}
