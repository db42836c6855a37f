package org.gpuacct.cli.command;

import java.util.EnumSet;
import java.util.Iterator;
import java.util.Locale;
import java.util.Set;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads one of an enum's words, and lists them for the help. */
abstract class EnumConverter<T extends Enum<T>> implements ITypeConverter<T>, Iterable<String> {
  private final Set<T> allowed;

  EnumConverter(Class<T> type) {
    this(EnumSet.allOf(type));
  }

  EnumConverter(Set<T> allowed) {
    this.allowed = allowed;
  }

  /** A plural will do too. */
  @Override
  public T convert(String word) {
    return allowed.stream()
        .filter(one -> word.strip().matches("(?i)" + one.name() + "s?"))
        .findFirst()
        .orElseThrow(
            () ->
                new TypeConversionException(
                    "'" + word + "' is none of " + String.join(", ", this)));
  }

  @Override
  public Iterator<String> iterator() {
    return allowed.stream().map(one -> one.name().toLowerCase(Locale.ROOT)).iterator();
  }
}
