package org.gpuacct.host.text;

import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a user says of a file that does not say it itself.
 *
 * @param zone null for the reader's own
 * @param isDayFirst for dates such as 03/04/2026
 * @param columns the names that stand for its header; empty to go by its own
 */
public record FileHints(@Nullable ZoneId zone, @Nullable Boolean isDayFirst, List<String> columns) {
  public static final FileHints NONE = new FileHints(null, null, List.of());
}
