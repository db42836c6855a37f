package org.gpuacct.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class ImportKindTest {
  @Test
  void everyFlagIsForSomeKind() {
    assertThat(new CommandLine(new ImportCommand()).getCommandSpec().optionsMap().keySet())
        .allMatch(flag -> Stream.of(ImportKind.values()).anyMatch(kind -> kind.takes(flag)));
  }

  @Test
  void theKindsInTheHelpCanBeNamed() {
    assertThat(new ImportKind.Names())
        .contains("slurm", "nvidia-smi", "prometheus", "forget")
        .allMatch(word -> ImportKind.named(word).isPresent());
    assertThat(ImportKind.named("history")).isEmpty();
    assertThat(ImportKind.named("local")).isEmpty();
  }
}
