package org.gpuacct.schedulers.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.TextInput;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeEventsTest {
  private static final String EVENTS =
      """
      Cluster|NodeName|TimeStart|TimeEnd|State|TRES
      c||1700000000|1700009000||cpu=8,gres/gpu=8
      c|n1|1700001000|1700002000|DRAIN|cpu=4,gres/gpu=4
      c|n2|1700003000|1700004000|IDLE~|cpu=4,gres/gpu=4
      """;

  @TempDir Path folder;

  private List<String> read(String text) throws IOException {
    try (TextInput input = new TextInput(Files.writeString(folder.resolve("events"), text))) {
      return NodeEvents.read(input, FileHints.NONE, null).get("c").stream()
          .map(
              spell ->
                  spell.kind()
                      + " "
                      + spell.gpuCount()
                      + " "
                      + spell.startMs() / 1000 % 10_000
                      + "-"
                      + spell.endMs() / 1000 % 10_000)
          .toList();
    }
  }

  @Test
  void itIsWholeFromItsEarliestEndHoweverItWasSaved() throws IOException {
    for (String text :
        List.of(
            EVENTS,
            "\uFEFF" + EVENTS.replace("\n", "\r\n"),
            EVENTS.replace("\n", "|\n"),
            EVENTS.replace('|', ';'),
            EVENTS.replace('|', '\t'),
            "\n" + EVENTS + "\n" + EVENTS.lines().findFirst().orElseThrow())) {
      assertThat(read(text))
          .containsExactly(
              "PAST_INSTALLED 8 0-9000", "PAST_DOWN 4 1000-2000", "PAST_COMPLETE 0 2000-9000");
    }
  }

  @Test
  void aFileThatMayLackAnOutageIsRefused() {
    assertThatThrownBy(() -> read(EVENTS + "c|n1|17000")).hasMessageContaining("line 5");
    assertThatThrownBy(() -> read(EVENTS.replace("gres/gpu", "mem")))
        .hasMessageContaining("AccountingStorageTRES");
    assertThatThrownBy(() -> read("")).hasMessageContaining("sacctmgr -P show event");
  }
}
