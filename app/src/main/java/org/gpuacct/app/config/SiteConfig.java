package org.gpuacct.app.config;

import static java.util.Objects.requireNonNullElse;

import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.api.WebSettings;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.mailreports.MailReportSettings;
import org.jspecify.annotations.Nullable;

/** Reads the sections that a running server takes up, but for the policy's. */
final class SiteConfig {
  private static final int SUBMISSIONS_PORT = 465;
  private static final long WEEK_SECONDS = 7 * 86_400;

  private SiteConfig() {}

  static Roles roles(Sections file) {
    return new Roles(
        file.access().admins().list(),
        file.access().support().list(),
        file.manager().stream().map(SiteConfig::manager).toList(),
        file.access().munge().flag().orElse(true));
  }

  static EnergyRates rates(Sections file) {
    return new EnergyRates(
        file.energy().pricePerKwh().decimal(1_000_000).orElse(null),
        file.energy().currency().text().orElse(null),
        file.energy().co2GramsPerKwh().decimal(10_000).orElse(null));
  }

  static AdviceSettings advice(Sections file) {
    AdviceSettings usual = AdviceSettings.DEFAULT;
    Map<String, String> links = new HashMap<>();
    requireNonNullElse(file.advice().links(), Map.<String, Setting>of())
        .forEach((kind, link) -> links.put(kind, link.text().orElseThrow()));
    return new AdviceSettings(
        file.advice().minDuration().spanMs(0, WEEK_SECONDS).orElse(usual.shortestMs()),
        file.advice().minMeasuredPct().percent().orElse(usual.measuredPct()),
        file.advice().idleEdge().spanMs(1, WEEK_SECONDS).orElse(usual.idleEdgeMs()),
        file.advice().starvedBelowPct().percent().orElse(usual.starvedBelowPct()),
        file.advice().lowBelowPct().percent().orElse(usual.lowBelowPct()),
        file.advice().smBelowPct().percent().orElse(usual.smBelowPct()),
        file.advice().lagPoints().percent().orElse(usual.lagPoints()),
        file.advice().smallerBelowPct().percent().orElse(usual.smallerBelowPct()),
        file.advice().memoryAbovePct().percent().orElse(usual.memoryAbovePct()),
        file.advice().throttledAbovePct().percent().orElse(usual.throttledAbovePct()),
        file.advice().stall().spanMs(1, WEEK_SECONDS).orElse(usual.stallMs()),
        file.advice().stallPowerPct().percent().orElse(usual.stallPowerPct()),
        links,
        file.gpuType().stream()
            .collect(
                Collectors.groupingBy(
                    table -> table.cluster().text().orElse(""),
                    Collectors.mapping(SiteConfig::gpuType, Collectors.toList()))));
  }

  static MailSettings mail(Sections file) {
    MailSettings.Login login = login(file);
    MailSettings.Webhook webhook = webhook(file);
    boolean isEnabled = file.mail().enabled().flag().orElse(true);
    if (!isEnabled && webhook == null) {
      throw file.mail()
          .enabled()
          .fault(
              "switches mail off, and has no webhook.url, so no warning could be sent; set one of them");
    }
    String from =
        file.mail()
            .from()
            .parsed(
                "one mail address",
                text -> Optional.of(text).filter(one -> one.matches("[^@,]+(@[\\w.-]+>?)?")))
            .orElse("gpuacct@localhost");
    InetSocketAddress smtp = file.mail().smtp().address("localhost:25");
    return new MailSettings(
        isEnabled,
        smtp,
        file.mail().implicitTls().flag().orElse(smtp.getPort() == SUBMISSIONS_PORT)
            ? MailSettings.Encryption.IMPLICIT_TLS
            : file.mail().starttls().flag().orElse(login != null)
                ? MailSettings.Encryption.STARTTLS
                : MailSettings.Encryption.NONE,
        login,
        file.mail().sendmail().file().orElse(null),
        from,
        file.mail().admin().list().isEmpty()
            ? "root@localhost"
            : String.join(",", file.mail().admin().list()),
        file.mail()
            .domain()
            .parsed(
                "a domain such as \"example.org\"",
                text ->
                    Optional.of(text.replaceFirst("^@", "")).filter(one -> one.matches("[\\w.-]+")))
            .orElse(from.contains("@") ? from.replaceAll(".*@|>", "") : "localhost"),
        webhook);
  }

  private static MailSettings.@Nullable Login login(Sections file) {
    return file.mail()
        .user()
        .text()
        .map(
            user ->
                new MailSettings.Login(
                    user,
                    file.mail()
                        .passwordFile()
                        .file()
                        .orElseThrow(
                            () ->
                                file.mail()
                                    .passwordFile()
                                    .wrong("the file that holds the password of mail.user"))))
        .orElse(null);
  }

  private static MailSettings.@Nullable Webhook webhook(Sections file) {
    String url =
        file.webhook()
            .url()
            .parsed(
                "an http or https URL",
                text -> Optional.of(text).filter(one -> one.matches("https?://\\S+")))
            .orElse(null);
    Path urlFile = file.webhook().urlFile().file().orElse(null);
    return url == null && urlFile == null ? null : new MailSettings.Webhook(url, urlFile);
  }

  static MailReportSettings mailReports(Sections file) {
    return new MailReportSettings(
        file.notices()
            .jobEnd()
            .word(MailReportSettings.JobEnd.class)
            .orElse(MailReportSettings.JobEnd.NEVER),
        file.notices().jobEndText().paragraphs(),
        file.notices().digest().word(DayOfWeek.class).orElse(null),
        file.notices().digestText().paragraphs(),
        file.notices().monthlyReport().flag().orElse(false));
  }

  static WebSettings web(Sections file) {
    List<String> proxies = file.web().proxies().list();
    if (!proxies.stream().allMatch(WebSettings::isNetwork)) {
      throw file.web()
          .proxies()
          .wrong("addresses or networks, such as [\"10.0.0.5\", \"10.1.0.0/24\"]");
    }
    if (!proxies.isEmpty() && file.web().proxySecretFile().file().isEmpty()) {
      throw file.web()
          .proxies()
          .fault(
              "has web.proxies and no web.proxy_secret_file, so any program on those hosts could claim to be any user; put `openssl rand -hex 32` into such a file, and have the proxy send it as Gpuacct-Proxy-Secret");
    }
    return new WebSettings(
        file.web()
            .url()
            .parsed(
                "the address at which users find the pages, such as \"https://portal.example.org/gpuacct\"",
                text ->
                    Optional.of(
                            (text.contains("://") ? text : "https://" + text)
                                .replaceFirst("/+$", ""))
                        .filter(
                            url ->
                                url.matches(
                                    "https?://([\\w.-]+|\\[[\\p{XDigit}:]+])(:\\d{1,5})?(?!/(api|assets|metrics)(/|$))(/[\\w.~-]+)*"))
                        .map(URI::create))
            .orElse(null),
        proxies,
        file.web()
            .userHeader()
            .parsed(
                "a header's name, such as \"X-Forwarded-User\"",
                text -> Optional.of(text).filter(name -> name.matches("[\\w-]+")))
            .orElse("X-Forwarded-User"),
        file.web().proxySecretFile().file().map(path -> proxySecret(file, path)).orElse(null),
        file.web().openMetrics().flag().orElse(true));
  }

  private static String proxySecret(Sections file, Path path) {
    String secret = TextInput.ofSmallFile(path);
    if (!secret.matches("[!-~]{16,}")) {
      throw file.web()
          .proxySecretFile()
          .wrong("a file with one word of 16 characters or more, as from `openssl rand -hex 32`");
    }
    return secret;
  }

  private static SchedulerSyntax.GpuType gpuType(Sections.GpuType table) {
    return new SchedulerSyntax.GpuType(
        table.name().text().orElseThrow(() -> table.name().wrong("what users call it")),
        Math.round(
            table.memoryGib().decimal(10_000).orElseThrow(() -> table.memoryGib().wrong("a number"))
                * (1L << 30)),
        table.request().text().orElse(""));
  }

  private static Roles.Manager manager(Sections.Manager table) {
    if (table.who().list().isEmpty()) {
      throw table.who().wrong("a list of users and groups, such as [\"carol\", \"@leads\"]");
    }
    if (table.accounts().list().isEmpty()) {
      throw table.accounts().wrong("a list such as [\"physics\"]");
    }
    return new Roles.Manager(
        table.who().list(), table.accounts().list(), table.cluster().text().orElse(null));
  }
}
