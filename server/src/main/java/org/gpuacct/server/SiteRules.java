package org.gpuacct.server;

import org.gpuacct.core.advice.AdviceSettings;
import org.gpuacct.core.report.Rates;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.api.WebSettings;
import org.gpuacct.server.bulletin.BulletinSettings;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.policy.PolicySettings;

/** The part of the configuration that a running server takes up when the file changes. */
public record SiteRules(
    Roles roles,
    Rates rates,
    AdviceSettings advice,
    PolicySettings policy,
    MailSettings mail,
    BulletinSettings bulletins,
    WebSettings web) {}
