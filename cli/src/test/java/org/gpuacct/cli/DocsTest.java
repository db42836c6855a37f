package org.gpuacct.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.config.ConfigFile;
import org.gpuacct.app.config.Home;
import org.gpuacct.cli.command.Commands;
import org.gpuacct.host.Disk;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

/** Keeps the manual, and the examples in the help, true to the program. */
class DocsTest {
  private static final Path CHECKOUT = Path.of(System.getProperty("checkout"));
  private static final Pattern CODE = Pattern.compile("(?s)```(\\w*)\n(.*?)```|`([^`]+)`");
  private static final Pattern CALL =
      Pattern.compile(
          "(?m)(?:^|^ *(?:\\$|sudo) |^ +|\\$\\(|bin/|\\./)gpuacct ([a-z-][^|>#;&)\n]*)");

  @TempDir Path folder;

  static List<Path> pages() throws IOException {
    try (Stream<Path> files = Files.walk(CHECKOUT.resolve("docs"))) {
      return Stream.concat(
              Stream.of(CHECKOUT.resolve("README.md")),
              files.filter(file -> file.toString().endsWith(".md")).sorted())
          .toList();
    }
  }

  static CommandLine gpuacct() {
    return Main.commandLine(Commands.BY_NAME.values());
  }

  static Stream<CommandLine> withSubcommands(CommandLine command) {
    return Stream.concat(
        Stream.of(command),
        command.getSubcommands().values().stream().flatMap(DocsTest::withSubcommands));
  }

  private static Stream<String> matches(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1));
  }

  /** A call with a placeholder cannot be parsed, so only its command and flags are looked up. */
  private static void assertCallsParse(String code) {
    for (MatchResult call : CALL.matcher(code).results().toList()) {
      List<String> words =
          matches("(\"[^\"]*\"|'[^']*'|\\S+)", call.group(1))
              .map(word -> word.replaceAll("^[\"']|[\"']$", ""))
              .toList();
      CommandLine command = gpuacct();
      for (String word : words) {
        command = command.getSubcommands().getOrDefault(word, command);
      }
      assertThat(command.getParent() != null || words.getFirst().startsWith("--"))
          .as("a command: %s", call.group())
          .isTrue();
      assertThat(matches("(?<![\\w-])(--[a-z][\\w-]*)", call.group(1).split(" -- ", 2)[0]))
          .as(call.group())
          .isSubsetOf(command.getCommandSpec().optionsMap().keySet());
      if (words.stream().noneMatch(word -> word.matches("[A-Z]+\\.*|.*[\\[…$].*"))) {
        Throwable fault = catchThrowable(() -> gpuacct().parseArgs(words.toArray(String[]::new)));
        assertThat(fault == null || fault instanceof CommandLine.MissingParameterException)
            .as("%s: %s", call.group(), fault)
            .isTrue();
      }
    }
  }

  private void assertLoads(String toml) throws IOException {
    Files.writeString(folder.resolve("gpuacct.toml"), toml);
    for (String secret : matches("_file = \"([^\"/]+)\"", toml).toList()) {
      Disk.setRights(
          Files.writeString(folder.resolve(secret), "0123456789abcdef0123456789abcdef"),
          "rw-------");
    }
    assertThatCode(() -> Config.load(Home.in(folder)).server().rules().get())
        .as(toml)
        .doesNotThrowAnyException();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void itsCommandsParseAndItsConfigurationLoads(Path page) throws IOException {
    for (MatchResult code : CODE.matcher(Files.readString(page)).results().toList()) {

      if ("toml".equals(code.group(1))) {
        assertLoads(code.group(2));
      } else if (!"console".equals(code.group(1))) {
        assertCallsParse(
            code.group(3) == null
                ? code.group(2)
                : code.group(3).replace("\\|", "|").replace('\n', ' '));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void itsLinksLeadSomewhere(Path page) throws IOException {
    for (String link : matches("]\\((?!http)([^)]+)\\)", Files.readString(page)).toList()) {
      String[] parts = link.split("#", 2);
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
      assertThat(target).exists();
      if (parts.length == 2) {
        assertThat(
                matches("(?m)^#+ (.*)", Files.readString(target))
                    .map(
                        title ->
                            title
                                .toLowerCase(Locale.ROOT)
                                .replaceAll("[^\\w -]", "")
                                .replace(' ', '-')))
            .as(link)
            .contains(parts[1]);
      }
    }
  }

  @Test
  void everyCommandHasAnExampleThatParses() {
    assertThat(withSubcommands(gpuacct()).skip(1))
        .allSatisfy(
            command -> {
              assertThat(command.getHelp().footer())
                  .as(command.getCommandName())
                  .contains("Example");
              assertCallsParse(
                  String.join("%n", command.getCommandSpec().usageMessage().footer())
                      .replace("%n", "\n")
                      .replace("%%", "%"));
            });
  }

  @Test
  void thePackagesConfigurationLoadsWithEveryLineSwitchedOn() throws IOException {
    assertLoads(
        Files.readString(CHECKOUT.resolve("dist/gpuacct.toml")).replaceAll("(?m)^#(?=\\S)", ""));
  }

  @Test
  void everyPageIsLinkedFromTheReadme() throws IOException {
    assertThat(
            matches("]\\(([^)#]+)", Files.readString(CHECKOUT.resolve("README.md")))
                .map(CHECKOUT::resolve))
        .containsAll(pages().subList(1, pages().size()));
  }

  @Test
  void theReferenceHasExactlyTheDeclaredKeys() throws IOException {
    String page = Files.readString(CHECKOUT.resolve("docs/reference/configuration.md"));
    List<String> listed = new ArrayList<>();
    for (MatchResult section :
        Pattern.compile("(?ms)^## `\\[+(\\w+)]+`(.*?)(?=^## |\\z)")
            .matcher(page)
            .results()
            .toList()) {
      matches("(?m)^\\| `(\\w+)` ", section.group(2))
          .forEach(key -> listed.add(section.group(1) + "." + key));
    }
    assertThat(listed)
        .containsExactlyInAnyOrderElementsOf(
            ConfigFile.keys().stream().filter(key -> !key.startsWith("advice.links.")).toList());
  }
}
