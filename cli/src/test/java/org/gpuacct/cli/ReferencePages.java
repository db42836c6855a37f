package org.gpuacct.cli;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import tools.jackson.databind.JsonNode;

/** Writes the reference's pages from the program's own declarations. */
final class ReferencePages {
  private static final String NOTICE =
      "<!-- Written by `./check --golden`. Change the declarations in the code instead. -->\n\n";

  private ReferencePages() {}

  static String commands() {
    StringBuilder page =
        new StringBuilder(
            NOTICE
                + """
   # Commands

   Every command and flag, as `--help` and the man pages give them. [Command details](command-details.md) has
   the formats of times, the exit statuses and the edge cases.
   """);
    for (CommandLine command : DocsTest.withSubcommands(DocsTest.gpuacct()).skip(1).toList()) {
      CommandSpec spec = command.getCommandSpec();
      page.append(
          "\n## %s\n\n%s\n"
              .formatted(
                  spec.qualifiedName().substring("gpuacct ".length()),
                  text(spec.usageMessage().description())));
      List<ArgSpec> arguments =
          Stream.<ArgSpec>concat(
                  spec.positionalParameters().stream(),
                  spec.options().stream().filter(option -> !option.usageHelp()))
              .filter(one -> !one.hidden())
              .toList();
      if (!arguments.isEmpty()) {
        page.append("\n| Argument | Meaning |\n| --- | --- |\n");
      }
      arguments.forEach(one -> page.append(row("`" + name(one) + "`", text(one.description()))));
      page.append(
          "\n```\n%s\n```\n"
              .formatted(String.join("%n", spec.usageMessage().footer()).formatted().strip()));
    }
    return page.toString();
  }

  /** Takes the OpenAPI description. */
  static String routes(JsonNode api) {
    StringBuilder page =
        new StringBuilder(
            NOTICE
                + """
   # API routes

   Every route below `/api/v1/`. `/api/v1/openapi.json` also describes each parameter and answer.
   [The API](api.md) says how to call them. Routes for agents and stewards take binary bodies.

   | Route | Purpose | Parameters |
   | --- | --- | --- |
   """);
    api.path("paths")
        .forEachEntry(
            (path, methods) ->
                methods.forEachEntry(
                    (method, operation) ->
                        page.append(
                            row(
                                "`"
                                    + method.toUpperCase(Locale.ROOT)
                                    + " "
                                    + path.replace("/api/v1/", "")
                                    + "`",
                                operation.path("summary").asString(),
                                quoted(
                                    operation
                                        .path("parameters")
                                        .valueStream()
                                        .map(one -> one.path("name").asString()))))));
    return page.toString();
  }

  /** Takes what staff get from /metrics. */
  static String metrics(String scrape) {
    StringBuilder page =
        new StringBuilder(
            NOTICE
                + """
   # Metrics

   The gauges of `/metrics`. What is unknown has no series. [Monitoring](../admin/monitoring.md) says how to scrape them.

   | Name | Labels | Meaning |
   | --- | --- | --- |
   """);
    Pattern.compile("(?m)^# HELP (\\w+) (.*)\n.*\n(.*)")
        .matcher(scrape)
        .results()
        .forEach(
            gauge ->
                page.append(
                    row(
                        "`" + gauge.group(1) + "`",
                        quoted(
                            Pattern.compile("(\\w+)=\"")
                                .matcher(gauge.group(3))
                                .results()
                                .map(label -> label.group(1))),
                        gauge.group(2))));
    return page.toString();
  }

  private static String name(ArgSpec argument) {
    return argument instanceof OptionSpec option
        ? (String.join(", ", option.names())
            + (option.negatable()
                ? ", "
                    + option
                        .longestName()
                        .replaceFirst(
                            "^--(no-)?", option.longestName().startsWith("--no-") ? "--" : "--no-")
                : "")
            + (option.arity().max() > 0 ? " " + option.paramLabel() : ""))
        : argument.paramLabel();
  }

  private static String text(String[] lines) {
    return String.join(" ", lines).replace("*", "\\*");
  }

  private static String quoted(Stream<String> names) {
    return names.map(name -> "`" + name + "`").collect(Collectors.joining(", "));
  }

  private static String row(String... cells) {
    return Stream.of(cells)
        .map(cell -> cell.replace("|", "\\|"))
        .collect(Collectors.joining(" | ", "| ", " |\n"));
  }
}
