package org.gpuacct.server.mail;

import java.net.InetSocketAddress;

/**
 * Where mail goes.
 *
 * @param admin one address, or several with commas between them
 */
public record MailSettings(InetSocketAddress smtp, String from, String admin) {}
