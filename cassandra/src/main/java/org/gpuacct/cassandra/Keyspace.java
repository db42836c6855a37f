package org.gpuacct.cassandra;

import java.net.URL;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Where in Cassandra the chunks are.
 *
 * @param hosts each with its port; the driver finds the rest from these
 */
public record Keyspace(List<String> hosts, String name) {
  private static final String HOST = "(?:[\\w.-]+|\\[[\\da-fA-F:]+])(?::\\d{1,5})?";
  private static final Pattern URL =
      Pattern.compile("cassandra://(" + HOST + "(?: *, *" + HOST + ")*)/([a-zA-Z]\\w{0,47})/?");

  public static Optional<Keyspace> parse(String url) {
    return Optional.of(URL.matcher(url))
        .filter(Matcher::matches)
        .map(
            parts ->
                new Keyspace(
                    Stream.of(parts.group(1).split(" *, *", -1))
                        .map(host -> host.matches(".*:\\d+") ? host : host + ":9042")
                        .toList(),
                    parts.group(2)));
  }
}
