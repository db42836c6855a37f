package org.gpuacct.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class HelpTest {
  private static Stream<CommandLine> withSubcommands(CommandLine command) {
    return Stream.concat(
        Stream.of(command),
        command.getSubcommands().values().stream().flatMap(HelpTest::withSubcommands));
  }

  @Test
  void everyCommandAndSubcommandHasAnExample() {
    assertThat(
            Commands.BY_NAME.values().stream()
                .map(CommandLine::new)
                .flatMap(HelpTest::withSubcommands)
                .filter(command -> !command.getHelp().footer().contains("Example"))
                .map(command -> command.getCommandSpec().qualifiedName()))
        .isEmpty();
  }
}
