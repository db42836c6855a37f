package org.gpuacct.core;

/** Something that the admin should be told of. Those with one subject make one mail an hour. */
public record Notice(String subject, String text) {}
