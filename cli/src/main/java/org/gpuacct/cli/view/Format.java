package org.gpuacct.cli.view;

/** How a report is written. */
public enum Format {
  TABLE,
  JSON,
  CSV
}
