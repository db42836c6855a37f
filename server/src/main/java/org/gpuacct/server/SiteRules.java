package org.gpuacct.server;

import org.gpuacct.core.report.Rates;
import org.gpuacct.server.access.Roles;

/** The part of the configuration that a running server takes up when the file changes. */
public record SiteRules(Roles roles, Rates rates) {}
