package org.gpuacct.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.app.config.NearestWord;
import org.gpuacct.cli.command.BaseCommand;
import org.gpuacct.cli.command.Commands;
import org.gpuacct.cli.command.Context;
import org.gpuacct.cli.command.RunCommand;
import org.gpuacct.cli.command.UsageError;
import org.gpuacct.host.Build;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.FormatException;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.output.Json;
import org.jspecify.annotations.Nullable;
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
  private static final int USAGE_ERROR = 2;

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
    System.exit(execute(Context.ofProcess(), arguments));
  }

  public static CommandLine commandLine(Collection<? extends Class<?>> commands) {
    CommandLine line = new CommandLine(new Main());
    for (Class<?> command : commands) {
      line.addSubcommand(new CommandLine(command).setStopAtPositional(command == RunCommand.class));
    }
    return line.setExpandAtFiles(false);
  }

  public static int execute(Context context, String... arguments) {
    try {
      Thread reader = prepareForJobs(arguments);
      // Reading a command's annotations takes time, so only the one that is called is added.
      Class<?> called = arguments.length == 0 ? null : Commands.BY_NAME.get(arguments[0]);
      CommandLine line = commandLine(called == null ? Commands.BY_NAME.values() : List.of(called));
      CommandLine.ParseResult parsed = line.parseArgs(arguments);
      if (CommandLine.printHelpIfRequested(parsed)) {
        return 0;
      }
      if (line.<Main>getCommand().version) {
        context.out().print("gpuacct " + Build.version() + "\n");
        return 0;
      }
      if (!parsed.hasSubcommand()) {
        line.usage(context.err().stream());
        return USAGE_ERROR;
      }
      refuseIgnoredOptions(parsed.subcommand());
      if (reader != null) {
        reader.join();
      }
      return parsed.asCommandLineList().getLast().<BaseCommand>getCommand().run(context);
    } catch (UsageError e) {
      Log.say(e.getMessage() + "; see `gpuacct " + arguments[0] + " --help`");
      return USAGE_ERROR;
    } catch (ParameterException e) {
      Log.say(
          explain(e)
              + "; see `"
              + e.getCommandLine().getCommandSpec().qualifiedName()
              + " --help`");
      return USAGE_ERROR;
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

  /**
   * Jackson's first look at a job's fields takes as long as parsing the command line, so the two
   * run side by side.
   */
  private static @Nullable Thread prepareForJobs(String[] arguments) {
    return arguments.length > 0 && List.of("job", "jobs", "top").contains(arguments[0])
        ? Thread.ofPlatform()
            .daemon()
            .start(() -> Json.read(new byte[] {'[', ']'}, JobReport[].class))
        : null;
  }

  /** Otherwise `policy --user bob pause` would pause it for everyone. */
  private static void refuseIgnoredOptions(CommandLine.ParseResult command) {
    if (command.hasSubcommand() && !command.matchedOptions().isEmpty()) {
      String inner = command.subcommand().commandSpec().name();
      throw new UsageError(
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
            + NearestWord.nearest(word, spec.optionsMap().keySet())
            + ")";
      }
      return spec.subcommands().isEmpty()
          ? "'" + word + "' is one argument too many"
          : "there is no command '"
              + word
              + "' (the nearest is "
              + NearestWord.nearest(word, spec.subcommands().keySet())
              + ")";
    }
    return Failure.reason(fault);
  }
}
