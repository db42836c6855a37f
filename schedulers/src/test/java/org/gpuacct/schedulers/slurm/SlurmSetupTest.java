package org.gpuacct.schedulers.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.gpuacct.core.Failure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlurmSetupTest {
  @TempDir Path folder;

  private SlurmSetup.Plan plan(String conf, boolean addsHooks) throws IOException {
    return SlurmSetup.plan(
        SlurmConf.read(Files.writeString(folder.resolve("slurm.conf"), conf)), addsHooks);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "Prolog=/site/pro.sh\nEpilog=/site/epi.sh\nPrologFlags=X11",
        "Prolog=/site/pro.d/*\r\nEpilog=/site/epi.d/[0-9][0-9]-*.sh\r\n"
      })
  void aSecondRunAddsNothing(String site) throws IOException {
    for (boolean addsHooks : List.of(false, true)) {
      SlurmSetup.Plan first = plan(site, addsHooks);
      SlurmSetup.Plan second = plan(site + "\n" + String.join("\n", first.lines()), addsHooks);

      assertThat(first.lines()).isNotEmpty();
      assertThat(second.lines()).isEmpty();
      assertThat(second.files()).isEqualTo(first.files());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "/site/hook.sh, /site/hook.sh",
    "/site/quiz, /site/quiz",
    "/site/d/*, /site/d/a",
    "/site/d/*.sh, /site/d/a.sh",
    "/site/d/[0-9][0-9]-*, /site/d/50-a",
    "'', /usr/bin/true"
  })
  void theGlobMatchesTheHookAndWhatWasThereBefore(String site, String existing) {
    for (String key : List.of("Prolog", "Epilog")) {
      HookPlace place = HookPlace.beside(key, site);
      java.nio.file.PathMatcher glob =
          folder.getFileSystem().getPathMatcher("glob:" + place.glob());

      assertThat(List.of(place.file(), Path.of(existing)))
          .doesNotHaveDuplicates()
          .allMatch(glob::matches);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ClusterName=a\n",
        "Prolog=/it's/a&b.sh\nEpilog=/site/epi.sh\nPrologFlags=X11\n",
        "Prolog=/site/pro.d/*\nPrologFlags=Alloc\n"
      })
  void undoingLeavesTheSitesLinesEvenIfTheyWereDeleted(String site) throws Exception {
    for (boolean addsHooks : List.of(false, true)) {
      List<String> added = plan(site, addsHooks).lines();
      List<String> keys = added.stream().map(line -> line.split("=", 2)[0]).toList();
      String tidied =
          site.lines()
              .filter(line -> addsHooks || !keys.contains(line.split("=", 2)[0]))
              .map(line -> line + "\n")
              .collect(Collectors.joining());
      for (String kept : List.of(site, tidied)) {
        Path file =
            Files.writeString(folder.resolve("slurm.conf"), kept + String.join("\n", added) + "\n");
        String script = SlurmSetup.undoScript(file, SlurmConf.read(file));

        assertThat(new ProcessBuilder("sh", "-ec", script + script).start().waitFor()).isZero();
        assertThat(Files.readAllLines(file))
            .containsExactlyInAnyOrderElementsOf(site.lines().toList());
      }
    }
  }

  @Test
  void keepsFlagsFromAnIncludedFileAndIgnoresComments() throws IOException {
    Files.writeString(
        folder.resolve("site.conf"), "prologflags = Contain,X11 # ours\n#Prolog=/old\n");

    assertThat(plan("Include site.conf", false).lines())
        .contains("PrologFlags=Contain,X11,Alloc", "Prolog=" + HookPlace.BESIDE_TRUE.glob());
  }

  @Test
  void aNewerSlurmKeepsTheSitesLineUntouched() throws IOException {
    assertThat(plan("Prolog=/site/pro.sh", true).files())
        .containsExactly(HookPlace.BESIDE_TRUE.file());
  }

  @Test
  void refusesAGlobThatItCannotJoin() {
    assertThatThrownBy(() -> plan("Prolog=/site/*/pro", false))
        .isInstanceOf(Failure.class)
        .hasMessageContaining("FOLDER/*");
  }
}
