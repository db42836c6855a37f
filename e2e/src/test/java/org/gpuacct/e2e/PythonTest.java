package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Python package's own tests, on its wheel and the demo. */
@Tag("slow")
class PythonTest {
  @TempDir Path folder;

  @Test
  void theWheelPassesItsTests() {
    Path python = Needs.CHECKOUT.resolve(".build/python/bin");
    Needs.that(
        Files.exists(python.resolve("pytest")),
        "a Python with pandas, which ./check installs with micromamba");
    try (Shell shell = new Shell(folder)) {
      Shell.Running demo =
          shell.start(
              List.of("env", "JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=" + folder, Shell.GPUACCT),
              "demo",
              "--stay");
      shell.environment.putAll(
          Map.of(
              "PATH",
              python + ":" + Needs.CHECKOUT + ":" + System.getenv("PATH"),
              "HOME",
              folder.toString(),
              "PYTHONPATH",
              folder + "/site",
              "PYTHONDONTWRITEBYTECODE",
              "1",
              "SOURCE",
              Needs.CHECKOUT + "/python",
              "MLFLOW_DISABLE_TELEMETRY",
              "true"));
      shell
          .bash(
              "pip wheel -q --no-index --no-build-isolation \"$SOURCE\" && pip install -q --no-index --target site gpuacct-*-py3-none-any.whl")
          .ok();
      Shell.eventually(() -> assertThat(demo.err()).contains("GPUACCT_HOME="));
      shell.environment.put(
          "GPUACCT_HOME", demo.err().replaceFirst("(?s).*GPUACCT_HOME=(\\S+) .*", "$1"));
      Shell.eventually(() -> assertThat(shell.gpuacct("job", "1020").ok()).contains("step 1"));
      for (String tests : List.of("notebook or mlflow", "not notebook and not mlflow")) {
        assertThat(
                shell
                    .bash(
                        "pytest -q -p no:cacheprovider --import-mode=importlib \"$SOURCE/tests\" -k '"
                            + tests
                            + "'")
                    .ok())
            .contains("passed");
      }
    }
  }
}
