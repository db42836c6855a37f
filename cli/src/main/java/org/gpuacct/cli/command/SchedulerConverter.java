package org.gpuacct.cli.command;

import java.util.Iterator;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.registry.Schedulers;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a scheduler's name, and lists the names for the help. */
final class SchedulerConverter implements ITypeConverter<SchedulerKind>, Iterable<String> {
  @Override
  public SchedulerKind convert(String name) {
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
