package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The full-screen views, in tmux, on the demo's cluster. */
@Tag("slow")
class ScreenTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;

  private String tmux(String... words) {
    return shell
        .start(
            List.of("tmux", "-u", "-f", "/dev/null", "-S", folder.resolve("tmux").toString()),
            words)
        .finish()
        .ok();
  }

  private String await(String... texts) {
    Shell.eventually(() -> assertThat(tmux("capture-pane", "-p")).contains(texts));
    return tmux("capture-pane", "-p");
  }

  private void awaitRestored(int times) {
    Shell.eventually(
        () ->
            assertThat(tmux("display", "-p", "#{alternate_on} #{cursor_flag}")).isEqualTo("0 1\n"));
    tmux(
        "send",
        "clear; [[ $(stty -g) == $before ]] && echo restored $((" + times + " + 0))x",
        "Enter");
    await("restored " + times + "x");
  }

  @AfterEach
  void stopTmux() {
    if (Files.exists(folder.resolve("tmux"))) {
      tmux("kill-server");
    }
  }

  @Test
  void topSortsResizesOpensPlotsAndRestoresTheTerminal() {
    shell = new Shell(folder);
    Needs.programs("tmux");
    Shell.Running demo = shell.start(List.of(Shell.GPUACCT), "demo", "--stay");
    Shell.eventually(() -> assertThat(demo.err()).contains("until Ctrl-C"));
    shell.environment.put(
        "GPUACCT_HOME", demo.err().replaceFirst("(?s).*GPUACCT_HOME=(\\S+).*", "$1"));
    shell.environment.put("G", Shell.GPUACCT);
    tmux("new", "-d", "-x", "80", "-y", "24", "bash --norc");

    tmux("send", "before=$(stty -g); $G top --partition gpu", "Enter");
    assertThat(
            await(
                "5 jobs on 15 simulated GPUs",
                "sim02  # # # # # i i i",
                "idle 1h3",
                "███",
                "q quit"))
        .doesNotContain("MODEL", "notebook");
    tmux("send", "s", "s");
    assertThat(await("by idle"))
        .containsSubsequence("nccl-hang", "notebook", "forgot-ddp", "slow-loader");
    tmux("send", "Down", "Down", "Enter");
    await("forgot-ddp", "2-minute rolling mean", "Memory used", "-----+-----");
    tmux("send", "Escape");
    await("by idle");
    tmux("resize-window", "-x", "200", "-y", "50");
    await("MODEL", "train-llm", "_".repeat(30));
    tmux("send", "n");
    await("STATE", "free");
    tmux("send", "q");
    awaitRestored(1);

    tmux("send", "$G job 1022 --watch", "Enter");
    await("3 of 4 GPUs idle", "q quit");
    tmux("send", "C-z");
    awaitRestored(2);
    tmux("send", "fg", "Enter");
    await("3 of 4 GPUs idle", "q quit");
    tmux("send", "C-c");
    awaitRestored(3);

    tmux("send", "sh -c 'echo $$ >pid; exec $G top'", "Enter");
    await("by start");
    demo.process().destroy();
    assertThat(await("No figures, trying again")).doesNotContain("idle");
    shell.bash("kill $(cat pid)").ok();
    awaitRestored(4);
  }
}
