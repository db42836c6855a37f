package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandLineTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;

  @BeforeEach
  void prepare() {
    shell = new Shell(folder);
  }

  @Test
  void aMistypedKeyNamesTheNearest() {
    Shell.write(folder.resolve("gpuacct.toml"), "[agent]\nintervall = \"5s\"\n");

    shell.gpuacct("up").isRefusal(1, "unknown key agent.intervall", "agent.interval");
  }

  @Test
  void helpGoesToStandardOutput() {
    assertThat(shell.gpuacct("token", "create", "--help").ok())
        .contains("Usage: gpuacct token create", "Example");
  }
}
