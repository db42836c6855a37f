package org.gpuacct.server.api;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.query.Jobs;
import org.jspecify.annotations.Nullable;

/** A request's parameters. Each getter refuses a wrong one by its name. */
record Request(Context context, Caller caller) {
  /** The start of the year 3000. */
  private static final long LATEST_MS = 32_503_680_000_000L;

  byte[] body() {
    return context.bodyAsBytes();
  }

  @Nullable String text(String name) {
    return context.queryParam(name);
  }

  String required(String name) {
    String value = text(name);
    if (value == null) {
      throw wrong(name, "is missing");
    }
    return value;
  }

  boolean flag(String name) {
    String value = requireNonNullElse(text(name), "false");
    if (!value.matches("true|false")) {
      throw wrong(name, "must be true or false");
    }
    return value.equals("true");
  }

  @Nullable Long number(String name, long least, long most) {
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
    return requireNonNullElse(number("limit", 1, Jobs.MAX_LISTED), (long) byDefault).intValue();
  }

  <T extends Enum<T>> List<T> words(String name, Class<T> type) {
    return context.queryParams(name).stream()
        .distinct()
        .map(
            word ->
                EnumSet.allOf(type).stream()
                    .filter(one -> one.name().equalsIgnoreCase(word))
                    .findFirst()
                    .orElseThrow(
                        () ->
                            wrong(
                                name,
                                "must be one of "
                                    + EnumSet.allOf(type).toString().toLowerCase(Locale.ROOT))))
        .toList();
  }

  static Refusal wrong(String name, String why) {
    return new Refusal(Refusal.BAD_REQUEST, "the parameter " + name + " " + why);
  }
}
