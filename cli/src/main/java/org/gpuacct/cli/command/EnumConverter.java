package org.gpuacct.cli.command;

import java.util.EnumSet;
import java.util.Iterator;
import java.util.Locale;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads one of an enum's words, and lists them for the help. */
abstract class EnumConverter<T extends Enum<T>> implements ITypeConverter<T>, Iterable<String> {
  private final Class<T> type;

  EnumConverter(Class<T> type) {
    this.type = type;
  }

  /** A plural will do too. */
  @Override
  public T convert(String word) {
    return EnumSet.allOf(type).stream()
        .filter(one -> word.strip().matches("(?i)" + one.name() + "s?"))
        .findFirst()
        .orElseThrow(
            () ->
                new TypeConversionException(
                    "'" + word + "' is none of " + String.join(", ", this)));
  }

  @Override
  public Iterator<String> iterator() {
    return EnumSet.allOf(type).stream().map(one -> one.name().toLowerCase(Locale.ROOT)).iterator();
  }
}
