package org.gpuacct.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.gpuacct.cli.command.Commands;
import org.gpuacct.cli.command.RunCommand;
import org.gpuacct.cli.command.WrongCall;
import org.gpuacct.cli.config.Spelling;
import org.gpuacct.core.Failure;
import org.gpuacct.core.format.FormatException;
import org.gpuacct.core.host.Build;
import org.gpuacct.core.host.Log;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** Finds the command, and turns whatever goes wrong into one sentence and an exit status. */
@Command(
    name = "gpuacct",
    description = "Did this job use the GPUs it held?",
    synopsisSubcommandLabel = "COMMAND",
    footer = "%nStart with `gpuacct demo`. `gpuacct COMMAND --help` tells more.")
public final class Main {
  private static final int FAILURE = 1;
  private static final int WRONG_CALL = 2;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = "--version",
      description = "Show the version, and the commit that it was built from.")
  boolean version;

  public static void main(String[] arguments) {
    System.exit(execute(arguments));
  }

  public static CommandLine commandLine(Collection<? extends Class<?>> commands) {
    CommandLine line = new CommandLine(new Main());
    for (Class<?> command : commands) {
      line.addSubcommand(new CommandLine(command).setStopAtPositional(command == RunCommand.class));
    }
    return line.setExpandAtFiles(false);
  }

  static int execute(String... arguments) {
    try {
      // Reading a command's annotations takes time, so only the one that is called is added.
      Class<?> called = arguments.length == 0 ? null : Commands.BY_NAME.get(arguments[0]);
      CommandLine line = commandLine(called == null ? Commands.BY_NAME.values() : List.of(called));
      CommandLine.ParseResult parsed = line.parseArgs(arguments);
      if (CommandLine.printHelpIfRequested(parsed)) {
        return 0;
      }
      if (line.<Main>getCommand().version) {
        System.out.println("gpuacct " + Build.version());
        return 0;
      }
      if (!parsed.hasSubcommand()) {
        line.usage(System.err);
        return WRONG_CALL;
      }
      refuseIgnoredOptions(parsed.subcommand());
      return parsed.asCommandLineList().getLast().<Callable<Integer>>getCommand().call();
    } catch (WrongCall e) {
      Log.say(e.getMessage() + "; see `gpuacct " + arguments[0] + " --help`");
      return WRONG_CALL;
    } catch (ParameterException e) {
      Log.say(
          explain(e)
              + "; see `"
              + e.getCommandLine().getCommandSpec().qualifiedName()
              + " --help`");
      return WRONG_CALL;
    } catch (Failure | FormatException | IOException | UncheckedIOException e) {
      Log.warn(Failure.reason(e));
      return FAILURE;
    } catch (Exception | OutOfMemoryError e) {
      Log.warn(
          "an internal fault, which is worth reporting: "
              + e
              + Stream.of(e.getStackTrace()).findFirst().map(frame -> " in " + frame).orElse(""));
      return FAILURE;
    }
  }

  /** Otherwise `policy --user bob pause` would pause it for everyone. */
  private static void refuseIgnoredOptions(CommandLine.ParseResult command) {
    if (command.hasSubcommand() && !command.matchedOptions().isEmpty()) {
      String inner = command.subcommand().commandSpec().name();
      throw new WrongCall(
          command.matchedOptions().getFirst().longestName()
              + " stands before '"
              + inner
              + "', and has no effect there; put options after it");
    }
  }

  private static String explain(ParameterException fault) {
    if (fault instanceof CommandLine.UnmatchedArgumentException unmatched
        && !unmatched.getUnmatched().isEmpty()) {
      String word = unmatched.getUnmatched().getFirst();
      CommandSpec spec = fault.getCommandLine().getCommandSpec();
      if (word.startsWith("-")) {
        return "there is no option '"
            + word
            + "' (the nearest is "
            + Spelling.nearest(word, spec.optionsMap().keySet())
            + ")";
      }
      return spec.subcommands().isEmpty()
          ? "'" + word + "' is one argument too many"
          : "there is no command '"
              + word
              + "' (the nearest is "
              + Spelling.nearest(word, spec.subcommands().keySet())
              + ")";
    }
    return Failure.reason(fault);
  }
}
