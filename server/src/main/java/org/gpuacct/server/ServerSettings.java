package org.gpuacct.server;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.gpuacct.server.mail.MailSettings;
import org.jspecify.annotations.Nullable;

/**
 * What a server needs to know.
 *
 * @param listen null for no TCP port
 * @param finalAfterMs how long a job that is over waits for a silent node or steward
 */
public record ServerSettings(
    Path folder,
    Path socket,
    @Nullable InetSocketAddress listen,
    long finalAfterMs,
    MailSettings mail) {}
