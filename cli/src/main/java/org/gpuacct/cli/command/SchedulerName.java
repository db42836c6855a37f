package org.gpuacct.cli.command;

import java.util.Iterator;
import org.gpuacct.schedulers.Schedulers;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a scheduler's name, and lists the names for the help. */
final class SchedulerName implements ITypeConverter<Schedulers.Kind>, Iterable<String> {
  @Override
  public Schedulers.Kind convert(String name) {
    return Schedulers.named(name)
        .orElseThrow(
            () ->
                new TypeConversionException(
                    "'" + name + "' is none of " + String.join(", ", this)));
  }

  @Override
  public Iterator<String> iterator() {
    return Schedulers.names().iterator();
  }
}
