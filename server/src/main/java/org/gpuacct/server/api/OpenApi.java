package org.gpuacct.server.api;

import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.output.JsonField;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The API's description in OpenAPI 3.1, from each {@link Operation} and the records that it gives.
 */
final class OpenApi {
  private static final String FRAME =
      """
      {"openapi": "3.1.0",
       "info": {"title": "gpuacct", "version": "1",
         "description": "Later releases only add routes, parameters and fields. What is unknown is null."},
       "servers": [{"url": "../.."}],
       "security": [{"token": []}],
       "paths": {},
       "components": {
         "securitySchemes": {"token": {"type": "http", "scheme": "bearer",
           "description": "From `gpuacct token create --personal NAME`. The Unix socket needs none."}},
         "responses": {"Refusal": {"description": "One sentence, with the cause and the fix.",
           "content": {"text/plain": {"schema": {"type": "string"}}}}},
         "schemas": {}}}
      """;

  private final JsonMapper json = JsonMapper.shared();
  private final ObjectNode root = (ObjectNode) json.readTree(FRAME);

  private OpenApi() {}

  static JsonNode describe(List<Operation> operations) {
    OpenApi api = new OpenApi();
    operations.forEach(api::add);
    return api.root;
  }

  private void add(Operation operation) {
    Route route = operation.route();
    ObjectNode node =
        root.withObjectProperty("paths")
            .putObject(route.path())
            .putObject(route.method().toLowerCase(Locale.ROOT))
            .put("operationId", operation.id())
            .put("summary", operation.summary());
    if (operation.right() == null) {
      node.putArray("security");
    }
    ArrayNode parameters = node.putArray("parameters");
    for (Parameter parameter : operation.parameters()) {
      parameters
          .addObject()
          .put("name", parameter.name())
          .put("in", "query")
          .put("description", parameter.description())
          .put("required", parameter.isRequired())
          .set("schema", json.valueToTree(new TreeMap<>(parameter.schema())));
    }
    ObjectNode responses = node.putObject("responses");
    addAnswer(
        responses.putObject("200").put("description", "The answer.").putObject("content"),
        operation.answer());
    responses.putObject("default").put("$ref", "#/components/responses/Refusal");
  }

  private void addAnswer(ObjectNode content, Class<?> answer) {
    if (answer == byte[].class) {
      content.putObject("application/octet-stream");
    } else if (answer == String.class || answer == Answer.Download.class) {
      content
          .putObject(answer == String.class ? "text/plain" : "text/csv")
          .set("schema", schema(String.class));
    } else {
      content.putObject("application/json").set("schema", schema(answer));
    }
  }

  private ObjectNode schema(JsonField field) {
    ObjectNode schema =
        field.item() != null
            ? typed("array").set("items", schema(field.item()))
            : schema(field.type());
    if (field.isNullable()) {
      ObjectNode either = json.createObjectNode();
      either.putArray("anyOf").add(schema).add(typed("null"));
      return either;
    }
    return schema;
  }

  private ObjectNode schema(Class<?> type) {
    if (type.isArray()) {
      return typed("array").set("items", schema(type.getComponentType()));
    }
    if (type.isRecord()) {
      return json.createObjectNode().put("$ref", "#/components/schemas/" + define(type));
    }
    return switch (type.getSimpleName()) {
      case "String" -> typed("string");
      case "Instant" -> typed("string").put("format", "date-time");
      case "int", "Integer" -> typed("integer");
      case "long", "Long" -> typed("integer").put("format", "int64");
      case "double", "Double", "BigDecimal" -> typed("number");
      case "boolean", "Boolean" -> typed("boolean");
      case "Object" -> typed("object");
      default -> throw new IllegalArgumentException("no schema is known for " + type);
    };
  }

  /** Returns the record's name among the schemas. */
  private String define(Class<?> record) {
    String name = record.getName().substring(record.getPackageName().length() + 1).replace("$", "");
    ObjectNode schemas = root.withObject("/components/schemas");
    if (!schemas.has(name)) {
      ObjectNode schema = schemas.putObject(name).put("type", "object");
      for (JsonField field : JsonField.of(record)) {
        schema.withArrayProperty("required").add(field.name());
        schema.withObjectProperty("properties").set(field.name(), schema(field));
      }
    }
    return name;
  }

  private ObjectNode typed(String type) {
    return json.createObjectNode().put("type", type);
  }
}
