package org.gpuacct.cli.config;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.gpuacct.core.Failure;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.toml.TomlMapper;

/** The parser. It is a class of its own, so that it is loaded only where there is a file. */
record Toml(Path path, List<String> lines, ConfigFile.Schema schema) {
  private static final TomlMapper MAPPER = new TomlMapper();

  static ConfigFile parse(Path path, String text, ConfigFile.Schema schema) {
    try {
      return new Toml(path, text.lines().toList(), schema)
          .table("", MAPPER.readTree(text), List.of());
    } catch (JacksonException e) {
      int line = e.getLocation() == null ? 0 : e.getLocation().getLineNr();
      throw new Failure(
          path
              + " is not valid TOML"
              + (line > 0 ? " at line " + line : "")
              + " ("
              + e.getOriginalMessage()
              + "); each key comes once, a section is either [mail] or lines such as mail.smtp, and text stands in plain quotes, as in interval = \"10s\"",
          e);
    }
  }

  private ConfigFile table(String prefix, JsonNode node, List<ConfigFile.Line> own) {
    ConfigFile table = new ConfigFile(path, new LinkedHashMap<>(), own);
    flatten(prefix, node, table);
    return table;
  }

  private void flatten(String prefix, JsonNode node, ConfigFile into) {
    for (Map.Entry<String, JsonNode> entry : node.properties()) {
      String key = prefix + entry.getKey();
      JsonNode value = entry.getValue();
      List<JsonNode> items = value.isArray() ? value.valueStream().toList() : List.of(value);
      if (schema.tables().contains(key) && items.stream().allMatch(JsonNode::isObject)) {
        into.values()
            .put(
                key,
                new ConfigFile.Tables(
                    IntStream.range(0, items.size())
                        .mapToObj(i -> table(key + ".", items.get(i), linesOf(key, i)))
                        .toList()));
      } else if (schema.keys().contains(key)) {
        if (items.stream().anyMatch(JsonNode::isContainer)) {
          throw into.fault(key, "sets " + key + " to a table; give it one value");
        }
        List<String> texts = items.stream().map(item -> item.asString("")).toList();
        into.values()
            .put(
                key,
                value.isArray()
                    ? new ConfigFile.Many(texts)
                    : new ConfigFile.One(texts.getFirst()));
      } else if (value.isObject()
          && (!value.isEmpty()
              || schema.keys().stream().anyMatch(known -> known.startsWith(key + ".")))) {
        flatten(key + ".", value, into);
      } else {
        throw into.fault(key, unknown(key, into.lines().isEmpty() ? "" : prefix));
      }
    }
  }

  /** A line that is appended to the file falls into its last table. */
  private String unknown(String key, String prefix) {
    String rest = key.substring(key.indexOf('.') + 1);
    if (rest.contains(".") && schema.keys().contains(rest)) {
      return "has "
          + rest
          + " below the header of "
          + key.split("\\.", 2)[0]
          + ", and so in that table; move it above the first header";
    }
    List<String> siblings =
        schema.keys().stream().filter(known -> known.startsWith(prefix)).toList();
    return "has the unknown key "
        + key
        + "; the nearest known one is "
        + Spelling.nearest(key, siblings.isEmpty() ? schema.keys() : siblings);
  }

  /** The library does not say where a value stood. */
  private List<ConfigFile.Line> linesOf(String name, int position) {
    return IntStream.range(0, lines.size())
        .filter(i -> lines.get(i).matches("\\s*\\[+\\s*" + name + "\\s*].*"))
        .skip(position)
        .limit(1)
        .flatMap(
            header ->
                IntStream.range(header, lines.size())
                    .takeWhile(i -> i == header || !lines.get(i).strip().startsWith("[")))
        .mapToObj(i -> new ConfigFile.Line(i + 1, lines.get(i)))
        .toList();
  }
}
