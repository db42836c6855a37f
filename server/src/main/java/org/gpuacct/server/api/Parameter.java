package org.gpuacct.server.api;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.JobState;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.Limits;
import org.gpuacct.server.store.Listing;

/** One of a query string. Its schema is JSON Schema. */
record Parameter(String name, String description, Map<String, Object> schema, boolean isRequired) {
  static final Parameter CLUSTER = text("cluster", "Only in this cluster.");
  static final Parameter SINCE =
      whole("since_ms", "The period's start, in milliseconds since the epoch.");
  static final Parameter UNTIL = whole("until_ms", "The period's end.");
  static final Parameter PERIOD =
      text("period", "In place of since_ms and until_ms: " + CalendarPeriod.EXAMPLES + ".");
  static final Parameter ZONE =
      text("zone", "By which days begin, such as Europe/Paris. The default is the server's.");
  static final Parameter MODEL = text("model", "Only GPUs with this in their model's name.");
  static final Parameter LIMIT =
      whole("limit", "The most rows to give, up to " + Limits.MAX_LISTED + ".");
  static final Parameter RECORD = whole("record_id", "As in the job object.").required();
  static final Parameter JOB = text("id", "The job's id, as users write it.");
  static final Parameter NAME = text("name", "The token's name.").required();
  static final Parameter REASON = text("reason", "It goes on record.").required();
  static final Parameter USER = text("user", "Only this user's.");
  static final Parameter ACCOUNT =
      text("account", "Only this account's, and those of the accounts below it.");
  static final Parameter PARTITION = text("partition", "Only this partition's or queue's.");
  static final Parameter JOB_NAME =
      text(
          "name",
          "Only jobs with this name, in any case; * stands for any text, and ? for one character.");
  static final List<Parameter> FILTER =
      List.of(
          CLUSTER,
          SINCE,
          UNTIL,
          PERIOD,
          ZONE,
          flag("mine", "Only the caller's own jobs."),
          USER,
          ACCOUNT,
          PARTITION,
          flag("imported", "Only the imported jobs, or with false only the others."),
          word("state", "Only jobs in one of these states.", JobState.class).repeatable());
  static final List<Parameter> LIST =
      filter(
          text("search", "Only jobs with this in their id, name, user or account."),
          text("job", "Only the attempts of the jobs with this id, or of their parts."),
          JOB_NAME,
          text("node", "Only jobs that held a GPU on this node."),
          flag("findings", "Fill in finding_kinds, which takes longer."),
          word("sort", "The default is start.", Listing.Sort.class),
          word("order", "The default is desc.", Queries.Order.class),
          whole(
              "after",
              "The last record_id of the page before. A full page names the next in its Link header."),
          LIMIT);

  Parameter required() {
    return new Parameter(name, description, schema, true);
  }

  Parameter repeatable() {
    return new Parameter(
        name, description, Map.of("type", "array", "items", new TreeMap<>(schema)), false);
  }

  static List<Parameter> filter(Parameter... more) {
    return Stream.concat(FILTER.stream(), Stream.of(more)).toList();
  }

  static List<Parameter> withoutAccount(List<Parameter> parameters) {
    return parameters.stream().filter(one -> !one.equals(ACCOUNT)).toList();
  }

  static Parameter text(String name, String description) {
    return new Parameter(name, description, Map.of("type", "string"), false);
  }

  static Parameter whole(String name, String description) {
    return new Parameter(name, description, Map.of("type", "integer", "format", "int64"), false);
  }

  static Parameter number(String name, String description) {
    return new Parameter(name, description, Map.of("type", "number"), false);
  }

  static Parameter flag(String name, String description) {
    return new Parameter(name, description, Map.of("type", "boolean"), false);
  }

  static <T extends Enum<T>> Parameter word(String name, String description, Class<T> type) {
    return word(name, description, EnumSet.allOf(type));
  }

  static Parameter by(String description, Set<Group.By> allowed) {
    return word("by", description, allowed).repeatable();
  }

  private static Parameter word(String name, String description, Set<? extends Enum<?>> allowed) {
    List<String> words = allowed.stream().map(one -> one.name().toLowerCase(Locale.ROOT)).toList();
    return new Parameter(name, description, Map.of("type", "string", "enum", words), false);
  }
}
