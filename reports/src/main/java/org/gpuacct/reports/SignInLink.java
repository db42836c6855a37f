package org.gpuacct.reports;

/**
 * A link that signs a user in to the pages, once.
 *
 * @param ownCertificate whether the server made its certificate itself, which no browser knows
 */
public record SignInLink(String url, String user, double validSeconds, boolean ownCertificate) {}
