package org.gpuacct.reports.output;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.gpuacct.model.Figure;
import org.jspecify.annotations.Nullable;

/**
 * A field of a report, by which JSON is described and CSV headed.
 *
 * @param item null unless it is a list
 */
public record JsonField(
    String name, Class<?> type, boolean isNullable, @Nullable JsonField item, boolean isInCsv) {
  public static List<JsonField> of(Class<?> record) {
    List<JsonField> fields = new ArrayList<>();
    List<JsonField> details = new ArrayList<>();
    for (RecordComponent component : record.getRecordComponents()) {
      FiguresOf figures = component.getAnnotation(FiguresOf.class);
      if (figures == null) {
        fields.add(
            of(
                nameOf(component),
                component.getAnnotatedType(),
                component.isAnnotationPresent(InOneCell.class)));
      } else {
        boolean areLists = component.getGenericType().getTypeName().contains(List.class.getName());
        for (Figure figure : Figure.in(figures.value())) {
          JsonField one =
              new JsonField(
                  figure.field(figures.value()),
                  figure.isWhole() ? Long.class : Double.class,
                  !figure.isAlwaysKnown(),
                  null,
                  true);
          (figure.isDetail() ? details : fields)
              .add(areLists ? new JsonField(one.name, List.class, false, one, false) : one);
        }
      }
    }
    fields.addAll(details);
    return fields;
  }

  private static String nameOf(RecordComponent component) {
    JsonProperty named = component.getAccessor().getAnnotation(JsonProperty.class);
    return named != null
        ? named.value()
        : component.getName().replaceAll("([A-Z])", "_$1").toLowerCase(Locale.ROOT);
  }

  private static JsonField of(String name, AnnotatedType type, boolean isInOneCell) {
    boolean isNullable = type.isAnnotationPresent(Nullable.class);
    return type instanceof AnnotatedParameterizedType list
        ? new JsonField(
            name,
            List.class,
            isNullable,
            of(name, list.getAnnotatedActualTypeArguments()[0], false),
            isInOneCell)
        : new JsonField(
            name,
            (Class<?>) type.getType(),
            isNullable,
            null,
            !((Class<?>) type.getType()).isRecord());
  }
}
