package org.gpuacct.server.web;

import org.jspecify.annotations.Nullable;

/** Asks before a link signs in another user than the one who is. */
public record SwitchPage(
    String user, String key, @Nullable String id, @Nullable String cluster, boolean isProxied)
    implements Page {
  @Override
  public String template() {
    return "switch.jte";
  }
}
