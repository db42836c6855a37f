package org.gpuacct.cli.view;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** Reports as JSON. A newer server's further fields are skipped. */
public final class Json {
  /** Escaping all but ASCII keeps other users' control characters from a terminal. */
  private static final JsonMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .build();

  /** Those that hold lists or objects when they are not null. */
  private static final Set<String> CONTAINERS = Set.of("live", "hosts", "findings", "policy");

  private Json() {}

  public static <T> T read(byte[] json, Class<T> type) {
    return MAPPER.readValue(json, type);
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

  public static String line(Object value) {
    return MAPPER.writeValueAsString(value);
  }

  /** A row of CSV for each record. The blank one gives an empty list its header too. */
  public static <T> String csv(T blank, List<T> records) {
    return CsvText.of(CsvText.header(blank), records.stream().map(CsvText::row));
  }

  /** An object's fields, under their JSON names, without those that hold lists or objects. */
  public static Map<String, JsonNode> scalars(Object value) {
    Map<String, JsonNode> fields = new LinkedHashMap<>();
    MAPPER.valueToTree(value).forEachEntry(fields::put);
    fields
        .entrySet()
        .removeIf(field -> field.getValue().isContainer() || CONTAINERS.contains(field.getKey()));
    return fields;
  }
}
