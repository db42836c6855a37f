package org.gpuacct.model;

/** Something that the admin should be told of. Those with one subject make one mail an hour. */
public record AdminNotice(String subject, String text) {}
