package org.gpuacct.schedulers.history;

import java.util.function.Consumer;
import java.util.function.Predicate;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.model.Failure;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The objects in a file of JSON, one at a time, so that its size does not matter. */
public final class JsonRecords {
  private static final JsonMapper JSON =
      JsonMapper.builder().disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).build();

  private JsonRecords() {}

  /** Those in an array at the top, or one after the other. */
  public static void each(HistoryFile file, Consumer<JsonNode> reader) {
    read(file, parser -> true, reader);
  }

  /** Those in the array of a name, in each object at the top. */
  public static void eachIn(HistoryFile file, String name, Consumer<JsonNode> reader) {
    read(
        file,
        parser -> {
          boolean isInside =
              parser.streamReadContext().getNestingDepth() == 3
                  && name.equals(parser.streamReadContext().getParent().getParent().currentName());
          if (isInside) {
            file.recognise();
          }
          return isInside;
        },
        reader);
  }

  public static JsonNode parse(String text) {
    try {
      return JSON.readTree(text);
    } catch (JacksonException e) {
      throw new BadLine("it is not JSON");
    }
  }

  private static void read(
      HistoryFile file, Predicate<JsonParser> isRecord, Consumer<JsonNode> reader) {
    try (JsonParser parser = JSON.createParser(file.input().reader())) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token == JsonToken.START_OBJECT && isRecord.test(parser)) {
          int line = parser.currentTokenLocation().getLineNr();
          try {
            reader.accept(JSON.readTree(parser));
          } catch (BadLine e) {
            file.skipped().add(line, Failure.reason(e));
          }
        }
      }
    } catch (JacksonException e) {
      file.skipped()
          .add(
              e.getLocation() == null ? 0 : e.getLocation().getLineNr(),
              "the JSON is cut off or damaged there, and nothing after it was read");
    }
  }
}
