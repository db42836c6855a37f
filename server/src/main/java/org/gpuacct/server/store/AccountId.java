package org.gpuacct.server.store;

/** An account of one cluster. */
public record AccountId(String cluster, String name) {}
