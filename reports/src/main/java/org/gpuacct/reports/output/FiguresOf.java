package org.gpuacct.reports.output;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.gpuacct.model.Display;

/** Marks a record's map whose entries are fields of the record itself: the figures of a place. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface FiguresOf {
  Display.Place value();
}
