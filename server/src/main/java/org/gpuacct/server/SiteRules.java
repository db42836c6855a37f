package org.gpuacct.server;

import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.api.WebSettings;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.mailreports.MailReportSettings;
import org.gpuacct.server.policy.PolicySettings;
import org.gpuacct.server.query.CentreSettings;

/** The part of the configuration that a running server takes up when the file changes. */
public record SiteRules(
    Roles roles,
    EnergyRates rates,
    AdviceSettings advice,
    PolicySettings policy,
    MailSettings mail,
    MailReportSettings mailReports,
    WebSettings web,
    CentreSettings centre) {}
