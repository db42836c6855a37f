package org.gpuacct.server;

import java.nio.file.Path;
import java.util.function.Supplier;
import org.gpuacct.server.api.Network;

/**
 * What a server needs to know.
 *
 * @param finalAfterMs how long a job that is over waits for a silent node or steward
 * @param rules reads them anew at each call
 */
public record ServerSettings(
    Path folder, Path socket, Network network, long finalAfterMs, Supplier<SiteRules> rules) {}
