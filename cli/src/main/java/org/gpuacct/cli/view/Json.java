package org.gpuacct.cli.view;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.core.report.JobReport;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** Job objects as JSON. */
public final class Json {
  /** Escaping all but ASCII keeps other users' control characters from a terminal. */
  private static final JsonMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .build();

  private Json() {}

  public static List<JobReport> readJobs(byte[] json) {
    return readList(json, JobReport[].class);
  }

  public static <T> List<T> readList(byte[] json, Class<T[]> type) {
    return List.of(MAPPER.readValue(json, type));
  }

  public static String write(Object value) {
    Separators separators =
        Separators.createDefaultInstance()
            .withObjectNameValueSpacing(Separators.Spacing.AFTER)
            .withArrayEmptySeparator("");
    return MAPPER
            .writer()
            .with(
                new DefaultPrettyPrinter(separators)
                    .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE))
            .writeValueAsString(value)
        + "\n";
  }

  /** An object's fields, under their JSON names, without those that hold lists. */
  static Map<String, JsonNode> scalars(Object value) {
    Map<String, JsonNode> fields = new LinkedHashMap<>();
    MAPPER.valueToTree(value).forEachEntry(fields::put);
    fields.values().removeIf(JsonNode::isContainer);
    return fields;
  }
}
