package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.model.Failure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlurmSetupTest {
  @TempDir Path folder;

  private Path write(String conf) throws IOException {
    return Files.writeString(folder.resolve("slurm.conf"), conf, ISO_8859_1);
  }

  private HookPlan plan(String conf, boolean addsHooks) throws IOException {
    return HookPlan.of(SlurmConf.read(write(conf)), addsHooks);
  }

  private SlurmConf apply(Path file, boolean addsHooks) throws IOException {
    ConfEditor editor = new ConfEditor(file);
    editor.undo();
    for (HookPlan.Change change : HookPlan.of(editor.settings(), addsHooks).changes()) {
      editor.make(change);
    }
    editor.save();
    return SlurmConf.read(file);
  }

  private static void undo(Path file) throws Exception {
    String script = SlurmSetup.undoScript(SlurmConf.read(file));
    assertThat(new ProcessBuilder("sh", "-ec", script + script).start().waitFor()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "ClusterName=a",
        "# J\u00fcrgen's\nProlog=/it's/a&b.sh\nEpilog=/site/epi.sh\nPrologFlags=Serial\n",
        "prologflags = Serial # ours\nProlog=/site/pro.sh Epilog=/site/epi.sh\n#PrologFlags=X\n",
        "PrologFlags=\"Serial\"\nPrologSlurmctld=/site/ctld\nTaskEpilog=/site/task\n",
        "PrologFlags=Serial,\\\nNoHold\n",
        "Prolog=/site/pro.d/*\r\nEpilog=/site/epi.d/[0-9][0-9]-*.sh\r\nPrologFlags=Serial\r\n"
      })
  void applyingLeavesOneOfEachSettingAndCanBeUndone(String site) throws Exception {
    for (boolean addsHooks : List.of(false, true)) {
      Path file = write(site);
      SlurmConf before = SlurmConf.read(file);

      SlurmConf after = apply(file, addsHooks);

      assertThat(HookPlan.of(after, addsHooks).changes()).isEmpty();
      assertThat(after.all("PrologFlags"))
          .singleElement()
          .asString()
          .startsWith(before.last("PrologFlags"))
          .endsWith("Alloc");
      assertThat(after.all("Epilog")).hasSize(addsHooks ? before.all("Epilog").size() + 1 : 1);
      assertThat(ConfEditor.backupOf(file)).usingCharset(ISO_8859_1).hasContent(site);
      assertThat(apply(file, addsHooks)).isEqualTo(after);
      undo(file);
      assertThat(SlurmConf.read(file)).isEqualTo(before);
      assertThat(Files.readString(file, ISO_8859_1))
          .doesNotContain("gpuacct")
          .matches(text -> text.contains("\u00fc") == site.contains("\u00fc"));
    }
  }

  @Test
  void theHookIsTheLastPrologAndTheFirstEpilogWhereverTheSitesStand() throws Exception {
    String included = "Prolog=/site/a\nEpilog=/site/check\nPrologFlags=Serial\n";
    Files.writeString(folder.resolve("hooks.conf"), included);
    Path file = write("Include hooks.conf\n");
    String glob = HookPlace.BESIDE_TRUE.glob();

    SlurmConf conf = apply(file, true);

    assertThat(conf.all("Prolog")).containsExactly("/site/a", glob);
    assertThat(conf.all("Epilog")).containsExactly(glob, "/site/check");
    assertThat(conf.all("PrologFlags")).containsExactly("Serial,Alloc");
    undo(file);
    assertThat(folder.resolve("hooks.conf")).hasContent(included);
    assertThat(file).hasContent("Include hooks.conf");
  }

  @Test
  void linesThatWereAppendedAreMovedToTheirPlaces() throws IOException {
    String glob = HookPlace.BESIDE_TRUE.glob();
    String appended =
        "Epilog=/site/check\nPrologFlags=Serial\nProlog=%s\nEpilog=%1$s\n%s\nPrologFlags=Serial,Alloc\n"
            .formatted(glob, HookPlan.FLAGS_COMMENT);
    assertThat(plan(appended, true).changes())
        .extracting(HookPlan.Change::key)
        .containsExactly("Epilog");

    SlurmConf conf = apply(write(appended), true);

    assertThat(conf.all("Epilog")).containsExactly(glob, "/site/check");
    assertThat(conf.all("PrologFlags")).containsExactly("Serial,Alloc");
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
  @ValueSource(strings = {"Contain", "x11", "Serial,Alloc"})
  void flagsThatBringAllocAlongAreLeftAlone(String flags) throws IOException {
    assertThat(plan("PrologFlags=" + flags, true).changes())
        .extracting(HookPlan.Change::key)
        .containsExactly("Prolog", "Epilog");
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
