package org.gpuacct.server.web;

import org.gpuacct.reports.Comparison;

/** Some runs side by side. */
public record ComparePage(Comparison comparison) implements Page {
  @Override
  public String template() {
    return "compare.jte";
  }
}
