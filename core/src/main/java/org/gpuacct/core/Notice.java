package org.gpuacct.core;

/** Something that the admin should be told of. Those with one subject make one mail an hour. */
public record Notice(String subject, String text) {
  /** Where a user's command says, as plain text, that a job found no GPU. */
  public static final String NO_GPU_ROUTE = "/api/v1/no-gpu";
}
