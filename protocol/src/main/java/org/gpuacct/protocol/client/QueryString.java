package org.gpuacct.protocol.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.time.Instant;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** A request's query string. */
public record QueryString(String text) {
  public static final QueryString NONE = new QueryString("");

  /** Null adds nothing, a collection each of its items, and a time its milliseconds. */
  public QueryString with(String name, @Nullable Object value) {
    return switch (value) {
      case null -> this;
      case Instant time -> with(name, time.toEpochMilli());
      case Collection<?> items -> {
        QueryString all = this;
        for (Object item : items) {
          all = all.with(name, item);
        }
        yield all;
      }
      default ->
          new QueryString(
              text
                  + (text.isEmpty() ? "?" : "&")
                  + name
                  + "="
                  + URLEncoder.encode(value.toString(), UTF_8));
    };
  }
}
