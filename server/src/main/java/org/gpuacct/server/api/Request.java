package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.reports.Limits;
import org.gpuacct.server.access.Caller;
import org.jspecify.annotations.Nullable;

/** A request's parameters. Each getter refuses a wrong one by its name. */
@SuppressWarnings("ArrayRecordComponent") // Requests are never compared.
public record Request(Map<String, List<String>> parameters, Caller caller, byte[] body) {
  private static final int MAX_VALUE_LENGTH = 2_000;

  /** The start of the year 3000. */
  private static final long LATEST_MS = 32_503_680_000_000L;

  public Request(Map<String, List<String>> parameters, Caller caller) {
    this(parameters, caller, new byte[0]);
  }

  /** The framework's own reader drops what it cannot decode, and a filter would go with it. */
  public static Map<String, List<String>> parametersOf(Context context) {
    Map<String, List<String>> parameters = new LinkedHashMap<>();
    for (String pair : requireNonNullElse(context.queryString(), "").split("&", -1)) {
      String[] sides = pair.split("=", 2);
      try {
        if (!pair.isEmpty()) {
          parameters
              .computeIfAbsent(URLDecoder.decode(sides[0], UTF_8), _ -> new ArrayList<>())
              .add(sides.length < 2 ? "" : URLDecoder.decode(sides[1], UTF_8));
        }
      } catch (IllegalArgumentException badEscape) {
        throw wrong(
            Units.shortened(sides[0], 50), "has a % that starts no escape; write it as %25");
      }
    }
    return parameters;
  }

  /** A mistyped filter would otherwise give a longer list without a word. */
  public void refuseUnknown(List<String> known) {
    for (String name : parameters.keySet()) {
      if (!known.contains(name)) {
        throw wrong(
            Units.shortened(name, 50),
            "is unknown; this address takes "
                + (known.isEmpty() ? "none" : String.join(", ", known)));
      }
    }
  }

  /** Null takes the parameter away. */
  public Request with(String name, @Nullable Object value) {
    Map<String, List<String>> changed = new LinkedHashMap<>(parameters);
    changed.compute(name, (_, _) -> value == null ? null : List.of(value.toString()));
    return new Request(changed, caller, body);
  }

  public @Nullable String text(String name) {
    List<String> values = parameters.getOrDefault(name, List.of());
    if (values.stream().distinct().count() > 1) {
      throw wrong(name, "is given twice");
    }
    if (!values.isEmpty() && values.getFirst().length() > MAX_VALUE_LENGTH) {
      throw wrong(name, "may have " + MAX_VALUE_LENGTH + " characters");
    }
    return values.isEmpty() ? null : values.getFirst();
  }

  /** All of them as in a URL, with the question mark unless there is none. */
  public String query() {
    QueryString query = QueryString.NONE;
    for (Map.Entry<String, List<String>> parameter : parameters.entrySet()) {
      query = query.with(URLEncoder.encode(parameter.getKey(), UTF_8), parameter.getValue());
    }
    return query.text();
  }

  long recordId() {
    return requiredNumber("record_id", 0, Long.MAX_VALUE);
  }

  /** Those of a period, either of which may be far away. */
  public record TimeBounds(long startMs, long endMs) {}

  public TimeBounds span() {
    TimeBounds span =
        new TimeBounds(
            requireNonNullElse(timeMs("since_ms"), -LATEST_MS),
            requireNonNullElse(timeMs("until_ms"), LATEST_MS));
    if (span.startMs() >= span.endMs()) {
      throw wrong("since_ms", "must lie before until_ms");
    }
    return span;
  }

  public String required(String name) {
    String value = text(name);
    if (value == null) {
      throw wrong(name, "is missing");
    }
    return value;
  }

  public boolean flag(String name) {
    String value = requireNonNullElse(text(name), "false");
    if (!value.matches("true|false")) {
      throw wrong(name, "must be true or false");
    }
    return value.equals("true");
  }

  public @Nullable Boolean optionalFlag(String name) {
    return text(name) == null ? null : flag(name);
  }

  long requiredNumber(String name, long least, long most) {
    required(name);
    return requireNonNull(number(name, least, most));
  }

  public @Nullable Long number(String name, long least, long most) {
    String value = text(name);
    if (value != null
        && (!value.matches("-?\\d{1,18}")
            || Long.parseLong(value) < least
            || Long.parseLong(value) > most)) {
      throw wrong(name, "must be a whole number from " + least + " to " + most);
    }
    return value == null ? null : Long.valueOf(value);
  }

  @Nullable Double percent(String name) {
    String value = text(name);
    if (value != null
        && (!value.matches("\\d{1,2}(\\.\\d{1,6})?") || Double.parseDouble(value) == 0)) {
      throw wrong(name, "must be a number above 0 and below 100");
    }
    return value == null ? null : Double.valueOf(value);
  }

  @Nullable Long timeMs(String name) {
    return number(name, -LATEST_MS, LATEST_MS);
  }

  int limit(int byDefault) {
    return requireNonNullElse(number("limit", 1, Limits.MAX_LISTED), (long) byDefault).intValue();
  }

  public <T extends Enum<T>> T word(String name, T byDefault) {
    String word = text(name);
    return word == null
        ? byDefault
        : named(name, word, EnumSet.allOf(byDefault.getDeclaringClass()));
  }

  /** The parameter may be repeated, or have commas as a command's flag does. */
  <T extends Enum<T>> List<T> words(String name, Set<T> allowed) {
    return parameters.getOrDefault(name, List.of()).stream()
        .flatMap(value -> Stream.of(value.split(",", -1)))
        .map(word -> named(name, word, allowed))
        .distinct()
        .toList();
  }

  private static <T extends Enum<T>> T named(String name, String word, Set<T> all) {
    return all.stream()
        .filter(one -> one.name().equalsIgnoreCase(word))
        .findFirst()
        .orElseThrow(
            () -> wrong(name, "must be one of " + all.toString().toLowerCase(Locale.ROOT)));
  }

  public static HttpRefusal wrong(String name, String why) {
    return new HttpRefusal(HttpRefusal.BAD_REQUEST, "the parameter " + name + " " + why);
  }

  public ZoneId zone(ZoneId byDefault) {
    String name = text("zone");
    try {
      return name == null ? byDefault : ZoneId.of(name);
    } catch (DateTimeException e) {
      throw wrong("zone", "must be a time zone such as Europe/Paris");
    }
  }
}
