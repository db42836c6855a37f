package org.gpuacct.cli.config;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.text.TextInput;

/**
 * A TOML file's values by dotted key, or those of one of its {@code [[tables]]}. Each getter
 * refuses a value of the wrong kind.
 *
 * @param lines of a table, from its header on; none for the file itself
 */
public record ConfigFile(Path path, Map<String, Value> values, List<Line> lines) {
  private static final int MAX_CHARACTERS = 1 << 20;

  /** What a key is set to. */
  sealed interface Value {}

  record One(String text) implements Value {}

  record Many(List<String> texts) implements Value {}

  record Tables(List<ConfigFile> tables) implements Value {}

  record Line(int number, String text) {}

  /** The keys that there are, and the sections that may come several times. */
  record Schema(List<String> keys, Set<String> tables) {}

  static ConfigFile read(Path path, Schema schema) {
    return Files.exists(path)
        ? Toml.parse(path, new TextInput(path).whole(MAX_CHARACTERS), schema)
        : new ConfigFile(path, Map.of(), List.of());
  }

  List<ConfigFile> tables(String name) {
    return values.get(name) instanceof Tables(List<ConfigFile> tables) ? tables : List.of();
  }

  Optional<String> text(String key) {
    return switch (values.get(key)) {
      case null -> Optional.empty();
      case One(String text) -> Optional.of(checked(key, text));
      default -> throw fault(key, "sets " + key + " to a list or a table; give it one value");
    };
  }

  /** A list, or one text with commas in it. */
  List<String> list(String key) {
    List<String> items =
        values.get(key) instanceof Many(List<String> texts) ? texts : text(key).stream().toList();
    return items.stream()
        .flatMap(item -> Stream.of(item.split(",", -1)))
        .map(item -> checked(key, item))
        .toList();
  }

  /** One that is not absolute starts at the file's own folder. */
  Optional<Path> file(String key) {
    return text(key).map(path::resolveSibling);
  }

  Optional<Long> number(String key, long least, long most) {
    return parsed(
        key,
        "a whole number from " + least + " to " + most,
        text ->
            Optional.of(text)
                .filter(digits -> digits.matches("\\d{1,18}"))
                .map(Long::valueOf)
                .filter(n -> n >= least && n <= most));
  }

  Optional<Double> decimal(String key, long most) {
    return parsed(
        key,
        "a number from 0 to " + most + ", with a point for decimals",
        text ->
            Optional.of(text)
                .filter(digits -> digits.matches("\\d{0,18}\\.?\\d{1,18}(E-\\d)?"))
                .map(Double::valueOf)
                .filter(n -> n <= most));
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
    return parsed(
        key,
        "true or false",
        text ->
            Optional.of(text).filter(word -> word.matches("(?i)true|false")).map(Boolean::valueOf));
  }

  Optional<Long> spanMs(String key, long leastSeconds, long mostSeconds) {
    return parsed(
        key,
        "a time from \""
            + leastSeconds
            + "s\" to \""
            + (mostSeconds < 86_400 ? mostSeconds + "s" : mostSeconds / 86_400 + "d")
            + "\"",
        text -> spanMs(text).filter(ms -> ms >= leastSeconds * 1000 && ms <= mostSeconds * 1000));
  }

  /** A bare number means seconds. */
  static Optional<Long> spanMs(String text) {
    return text.matches("\\d{1,12}")
        ? Optional.of(Long.parseLong(text) * 1000)
        : Spans.parseMs(text.matches("[\\d.]+") ? text + "s" : text);
  }

  Optional<Double> percent(String key) {
    return parsed(
        key,
        "a number from 0 to 100",
        text ->
            Optional.of(text.replaceFirst(" ?%$", ""))
                .filter(digits -> digits.matches("\\d{0,3}\\.?\\d{1,9}"))
                .map(Double::valueOf)
                .filter(n -> n <= 100));
  }

  <T extends Enum<T>> Optional<T> word(String key, Class<T> type) {
    return parsed(
        key,
        "one of "
            + EnumSet.allOf(type).stream()
                .map(one -> one.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining(", ")),
        text ->
            EnumSet.allOf(type).stream()
                .filter(one -> one.name().equalsIgnoreCase(text))
                .findFirst());
  }

  /** Text of any number of lines; empty if it is not set. */
  String paragraphs(String key) {
    return values.get(key) instanceof One(String text) ? text : text(key).orElse("");
  }

  <T> Optional<T> parsed(String key, String expected, Function<String, Optional<T>> parser) {
    return text(key).map(text -> parser.apply(text).orElseThrow(() -> wrong(key, expected)));
  }

  Failure wrong(String key, String expected) {
    String shown =
        switch (values.get(key)) {
          case One(String text) -> text;
          case Many(List<String> texts) -> String.join(", ", texts);
          case null, default -> "";
        };
    return fault(
        key,
        (values.containsKey(key) ? "sets " + key + " to '" + shown + "'" : "lacks " + key)
            + "; it must be "
            + expected);
  }

  /** In a table, it names the key's line, or else the header's. */
  Failure fault(String key, String sentence) {
    String start =
        "\\s*[\"']?" + Pattern.quote(key.substring(key.lastIndexOf('.') + 1)) + "[\"']?\\s*=.*";
    return new Failure(
        path
            + Stream.concat(
                    lines.stream().filter(line -> line.text().matches(start)), lines.stream())
                .findFirst()
                .map(line -> ", line " + line.number() + ",")
                .orElse("")
            + " "
            + sentence);
  }

  private String checked(String key, String text) {
    if (text.isBlank() || !text.strip().equals(Log.printable(text.strip()))) {
      throw wrong(key, "one line of text");
    }
    return text.strip();
  }
}
