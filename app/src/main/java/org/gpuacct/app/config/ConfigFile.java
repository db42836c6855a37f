package org.gpuacct.app.config;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Failure;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.output.JsonField;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.toml.TomlMapper;

/** gpuacct.toml, bound to its {@link Sections}. */
public final class ConfigFile {
  private static final int MAX_CHARACTERS = 1 << 20;

  private final Path path;
  private final String text;
  private final List<String> lines;
  private final List<Setting> given = new ArrayList<>();
  private final Sections sections;

  ConfigFile(Path path) {
    this.path = path;
    text = textOf(path);
    lines = text.lines().map(String::strip).toList();
    sections = bind();
  }

  public static List<String> keys() {
    List<String> keys = new ArrayList<>();
    for (JsonField section : sectionFields()) {
      JsonField.of(requireNonNullElse(section.item(), section).type()).stream()
          .filter(key -> key.type() == Setting.class)
          .forEach(key -> keys.add(section.name() + "." + key.name()));
    }
    Stream.of(Finding.Kind.values()).forEach(kind -> keys.add("advice.links." + kind.word()));
    return keys;
  }

  /**
   * Whether it may move the socket. Only its syntax is checked, in a fraction of the time that
   * binding takes.
   */
  static boolean mayNameSocket(Path path) {
    String text = textOf(path);
    return !text.isBlank() && hasSocket(parse(new TomlMapper(), path, text));
  }

  private static boolean hasSocket(JsonNode root) {
    return root.has("server.socket") || root.path("server").has("socket");
  }

  private static String textOf(Path path) {
    return Files.exists(path) ? new TextInput(path).whole(MAX_CHARACTERS) : "";
  }

  private static List<JsonField> sectionFields() {
    return JsonField.of(Sections.class);
  }

  Sections sections() {
    return sections;
  }

  /** Those that the file has. */
  List<Setting> given() {
    return given;
  }

  private Sections bind() {
    TomlMapper mapper =
        TomlMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(
                DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
            .addModule(new SimpleModule().addDeserializer(Setting.class, new Binder("")))
            .build();
    ObjectNode root = parse(mapper, path, text);
    // A dotted key in quotes is one name to TOML.
    for (String key :
        root.propertyNames().stream().filter(name -> name.matches("\\w+\\.\\w+")).toList()) {
      String[] parts = key.split("\\.", 2);
      if (!root.has(parts[0]) || root.path(parts[0]).isObject()) {
        root.withObjectProperty(parts[0]).set(parts[1], root.remove(key));
      }
    }

    for (JsonField section : sectionFields()) {
      root.putIfAbsent(
          section.name(), section.item() == null ? root.objectNode() : root.arrayNode());
    }
    try {
      Sections bound = mapper.treeToValue(root, Sections.class);
      given.stream()
          .filter(one -> one.key().startsWith("advice.links.") && !keys().contains(one.key()))
          .forEach(
              one -> {
                throw one.fault(unknown(one.key()));
              });
      return bound;
    } catch (MismatchedInputException e) {
      String pointer =
          e.getPath().stream()
              .map(step -> "/" + requireNonNullElse(step.getPropertyName(), step.getIndex()))
              .collect(Collectors.joining());
      // A dotted key is a table to TOML, and the whole key tells more.
      for (JsonNode rest = root.at(pointer);
          rest.isObject() && !rest.isEmpty();
          rest = root.at(pointer)) {
        pointer += "/" + rest.propertyNames().iterator().next();
      }
      Setting wrong = setting(pointer, root);
      throw wrong.fault(unknown(wrong.key()));
    }
  }

  private static ObjectNode parse(TomlMapper mapper, Path path, String text) {
    try {
      return (ObjectNode) mapper.readTree(text);
    } catch (JacksonException e) {
      int line = e.getLocation() == null ? 0 : e.getLocation().getLineNr();
      throw new Failure(
          path
              + " is not valid TOML"
              + (line > 0 ? " at line " + line : "")
              + " ("
              + e.getOriginalMessage()
              + "); each key comes once, a section is either [mail] or lines such as mail.smtp, and text stands in plain quotes, as in interval = \"10s\"",
          e);
    }
  }

  /** A line that is appended to the file falls into its last table. */
  private static String unknown(String key) {
    if (keys().stream().anyMatch(known -> known.startsWith(key + "."))) {
      return "has "
          + key
          + " in a wrong form; it is a section, so write "
          + (isRepeated(key) ? "[[" + key + "]]" : "[" + key + "]")
          + " and its keys below that";
    }
    String[] parts = key.split("\\.", 2);
    if (parts.length == 2 && keys().contains(parts[1])) {
      return "has "
          + parts[1]
          + " below the header of "
          + parts[0]
          + ", and so in that table; move it above the first header";
    }
    List<String> siblings =
        keys().stream()
            .filter(known -> isRepeated(parts[0]) && known.startsWith(parts[0] + "."))
            .toList();
    return "has the unknown key "
        + key
        + "; the nearest known one is "
        + NearestWord.nearest(
            key,
            siblings.isEmpty()
                ? Stream.concat(keys().stream(), sectionFields().stream().map(JsonField::name))
                    .toList()
                : siblings);
  }

  private static boolean isRepeated(String name) {
    return sectionFields().stream()
        .anyMatch(section -> section.name().equals(name) && section.item() != null);
  }

  /** Takes a JSON pointer, such as /policy/1/window. */
  private Setting setting(String pointer, JsonNode value) {
    List<String> steps = new ArrayList<>(List.of(pointer.substring(1).split("/", -1)));
    int position =
        steps.size() > 1 && steps.get(1).matches("\\d{1,9}")
            ? Integer.parseInt(steps.remove(1))
            : 0;
    String line =
        value.isMissingNode() && !isRepeated(steps.getFirst()) ? "" : lineOf(steps, position);
    return new Setting(path, path + line, String.join(".", steps), value);
  }

  /** The key's, or else its header's. The library tells only where syntax is wrong. */
  private String lineOf(List<String> steps, int position) {
    int header =
        find(
                0,
                line ->
                    line.startsWith("[")
                        && line.replaceAll("#.*|[\\[\\]\\s]", "").equals(steps.getFirst()))
            .skip(position)
            .findFirst()
            .orElse(-1);
    String name =
        String.join(".", steps.subList(header < 0 || steps.size() == 1 ? 0 : 1, steps.size()))
            + "=";
    int end = find(header + 1, line -> line.startsWith("[")).findFirst().orElse(lines.size());
    int found =
        find(header + 1, line -> line.replaceAll("[\"'\\s]", "").startsWith(name))
            .filter(i -> i < end)
            .findFirst()
            .orElse(header);
    return found < 0 ? "" : ", line " + (found + 1) + ",";
  }

  private IntStream find(int from, Predicate<String> isWanted) {
    return IntStream.range(from, lines.size()).filter(i -> isWanted.test(lines.get(i)));
  }

  /** Makes the setting of one component, also where the file lacks its key. */
  private final class Binder extends ValueDeserializer<Setting> {
    private final String name;

    Binder(String name) {
      this.name = name;
    }

    @Override
    public ValueDeserializer<?> createContextual(
        DeserializationContext context, @Nullable BeanProperty property) {
      return property == null ? this : new Binder(property.getName());
    }

    @Override
    public Setting deserialize(JsonParser parser, DeserializationContext context) {
      given.add(
          setting(parser.streamReadContext().pathAsPointer().toString(), context.readTree(parser)));
      return given.getLast();
    }

    @Override
    public Object getAbsentValue(DeserializationContext context) {
      return setting(
          context.getParser().streamReadContext().pathAsPointer() + "/" + name,
          MissingNode.getInstance());
    }
  }
}
