package org.gpuacct.server.api;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.gpuacct.protocol.client.ServerAddress;
import org.jspecify.annotations.Nullable;

/**
 * How the server is reached from other hosts.
 *
 * @param url its address as they see it; null to work it out
 * @param certificate with the key, the site's own, in PEM; null for one that the server makes
 */
public record NetworkSettings(
    InetSocketAddress listen,
    @Nullable String url,
    @Nullable Path certificate,
    @Nullable Path key) {
  boolean usesTls() {
    return certificate != null || !ServerAddress.isLoopback(listen.getHostString());
  }
}
