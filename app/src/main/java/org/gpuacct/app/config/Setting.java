package org.gpuacct.app.config;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import tools.jackson.databind.JsonNode;

/**
 * One key and what it is set to, if anything. Each getter refuses a value of the wrong kind, so a
 * wrong one stops only what needs it.
 *
 * @param place the file, and the line where that can be told
 */
record Setting(Path path, String place, String key, JsonNode value) {
  boolean isSet() {
    return !value.isMissingNode();
  }

  Optional<String> text() {
    if (value.isContainer()) {
      throw fault("sets " + key + " to a list or a table; give it one value");
    }
    return isSet() ? Optional.of(checked(value.asString(""))) : Optional.empty();
  }

  /** A list, or one text with commas in it. */
  List<String> list() {
    return (value.isArray() ? items() : text().stream())
        .flatMap(item -> Stream.of(item.split(",", -1)))
        .map(this::checked)
        .toList();
  }

  /** One that is not absolute starts at the file's own folder. */
  Optional<Path> file() {
    return text().map(path::resolveSibling);
  }

  /** Text of any number of lines; empty if it is not set. */
  String paragraphs() {
    return value.isContainer() ? text().orElse("") : value.asString("");
  }

  Failure wrong(String expected) {
    String shown = value.isContainer() ? value.toString() : value.asString("");
    return fault(
        (isSet() ? "sets " + key + " to '" + shown + "'" : "lacks " + key)
            + "; it must be "
            + expected);
  }

  Failure fault(String sentence) {
    return new Failure(place + " " + sentence);
  }

  private Stream<String> items() {
    return value.valueStream().map(item -> item.asString(""));
  }

  Optional<Long> number(long least, long most) {
    return parsed(
        "a whole number from " + least + " to " + most,
        text ->
            Optional.of(text)
                .filter(digits -> digits.matches("\\d{1,18}"))
                .map(Long::valueOf)
                .filter(n -> n >= least && n <= most));
  }

  Optional<Double> decimal(long most) {
    return parsed(
        "a number from 0 to " + most + ", with a point for decimals",
        text ->
            Optional.of(text)
                .filter(digits -> digits.matches("\\d{0,18}\\.?\\d{1,18}(E-\\d)?"))
                .map(Double::valueOf)
                .filter(n -> n <= most));
  }

  InetSocketAddress address(String byDefault) {
    String address = text().orElse(byDefault);
    int colon = address.lastIndexOf(':');
    String port = address.substring(colon + 1);
    if (colon < 1 || !port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
      throw wrong("an address and a port, such as \"" + byDefault + "\"");
    }
    return InetSocketAddress.createUnresolved(address.substring(0, colon), Integer.parseInt(port));
  }

  Optional<Boolean> flag() {
    return parsed(
        "true or false",
        text ->
            Optional.of(text).filter(word -> word.matches("(?i)true|false")).map(Boolean::valueOf));
  }

  Optional<Long> spanMs(long leastSeconds, long mostSeconds) {
    return parsed(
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
        : TypedDurations.parseMs(text.matches("[\\d.]+") ? text + "s" : text);
  }

  Optional<Double> percent() {
    return parsed(
        "a number from 0 to 100",
        text ->
            Optional.of(text.replaceFirst(" ?%$", ""))
                .filter(digits -> digits.matches("\\d{0,3}\\.?\\d{1,9}"))
                .map(Double::valueOf)
                .filter(n -> n <= 100));
  }

  <T extends Enum<T>> Optional<T> word(Class<T> type) {
    return parsed(
        "one of "
            + EnumSet.allOf(type).stream()
                .map(one -> one.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining(", ")),
        text ->
            EnumSet.allOf(type).stream()
                .filter(one -> one.name().equalsIgnoreCase(text))
                .findFirst());
  }

  <T> Optional<T> parsed(String expected, Function<String, Optional<T>> parser) {
    return text().map(text -> parser.apply(text).orElseThrow(() -> wrong(expected)));
  }

  private String checked(String text) {
    if (text.isBlank() || !text.strip().equals(Units.printable(text.strip()))) {
      throw wrong("one line of text");
    }
    return text.strip();
  }
}
