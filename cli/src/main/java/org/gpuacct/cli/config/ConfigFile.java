package org.gpuacct.cli.config;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Log;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.toml.TomlMapper;

/** A TOML file's values, by dotted key. Each getter refuses a value of the wrong kind. */
record ConfigFile(Path path, Map<String, String> values) {
  private static final int MAX_BYTES = 1 << 20;

  static ConfigFile read(Path path, List<String> knownKeys) {
    ConfigFile file = new ConfigFile(path, new LinkedHashMap<>());
    if (Files.exists(path)) {
      Toml.addTo(file.values, path, knownKeys);
    }
    for (String key : file.values.keySet()) {
      if (!knownKeys.contains(key)) {
        throw new Failure(
            path
                + " has the unknown key "
                + key
                + "; the nearest known one is "
                + Spelling.nearest(key, knownKeys));
      }
    }
    return file;
  }

  Optional<String> text(String key) {
    return Optional.ofNullable(values.get(key))
        .map(String::strip)
        .map(
            value -> {
              if (value.isEmpty() || !value.equals(Log.printable(value))) {
                throw wrong(key, "one line of text");
              }
              return value;
            });
  }

  Optional<Long> number(String key, long least, long most) {
    return text(key)
        .map(
            value -> {
              if (!value.matches("\\d{1,18}")
                  || Long.parseLong(value) < least
                  || Long.parseLong(value) > most) {
                throw wrong(key, "a whole number from " + least + " to " + most);
              }
              return Long.valueOf(value);
            });
  }

  InetSocketAddress address(String key, String byDefault) {
    String address = text(key).orElse(byDefault);
    int colon = address.lastIndexOf(':');
    String port = address.substring(colon + 1);
    if (colon < 1 || !port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
      throw wrong(key, "an address and a port, such as \"" + byDefault + "\"");
    }
    return InetSocketAddress.createUnresolved(address.substring(0, colon), Integer.parseInt(port));
  }

  Optional<Boolean> flag(String key) {
    return text(key)
        .map(
            value ->
                switch (value.toLowerCase(Locale.ROOT)) {
                  case "true" -> true;
                  case "false" -> false;
                  default -> throw wrong(key, "true or false");
                });
  }

  /** A bare number means seconds. */
  Optional<Long> spanMs(String key, long leastSeconds, long mostSeconds) {
    return text(key)
        .map(
            value ->
                Spans.parseMs(value.matches("[\\d.]+") ? value + "s" : value)
                    .filter(ms -> ms >= leastSeconds * 1000 && ms <= mostSeconds * 1000)
                    .orElseThrow(
                        () ->
                            wrong(
                                key,
                                "a time from \""
                                    + leastSeconds
                                    + "s\" to \""
                                    + mostSeconds
                                    + "s\"")));
  }

  private Failure wrong(String key, String expected) {
    return new Failure(
        path + " sets " + key + " to '" + values.get(key) + "'; it must be " + expected);
  }

  /** A class of its own, so that the parser is loaded only where there is a file. */
  private static final class Toml {
    static void addTo(Map<String, String> values, Path path, List<String> knownKeys) {
      String text = TextFile.read(path, MAX_BYTES);
      try {
        flatten("", new TomlMapper().readTree(text), values, knownKeys, path);
      } catch (JacksonException e) {
        int line = e.getLocation() == null ? 0 : e.getLocation().getLineNr();
        throw new Failure(
            path
                + " is not valid TOML"
                + (line > 0 ? " at line " + line : "")
                + " ("
                + e.getOriginalMessage()
                + "); each key comes once, and text stands in plain quotes, as in interval = \"10s\"",
            e);
      }
    }

    private static void flatten(
        String prefix,
        JsonNode table,
        Map<String, String> values,
        List<String> knownKeys,
        Path path) {
      for (Map.Entry<String, JsonNode> entry : table.properties()) {
        String key = prefix + entry.getKey();
        JsonNode value = entry.getValue();
        if (knownKeys.contains(key) && value.isContainer()) {
          throw new Failure(path + " sets " + key + " to a list or a table; give it one value");
        }
        boolean knownSection = knownKeys.stream().anyMatch(known -> known.startsWith(key + "."));
        if (value.isObject() && (knownSection || !value.isEmpty())) {
          flatten(key + ".", value, values, knownKeys, path);
        } else {
          values.put(key, value.asString(""));
        }
      }
    }
  }
}
