package org.gpuacct.cli.config;

import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.core.advice.AdviceSettings;
import org.gpuacct.core.report.Finding;
import org.gpuacct.core.report.Rates;
import org.gpuacct.core.text.TextInput;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.api.WebSettings;
import org.gpuacct.server.bulletin.BulletinSettings;
import org.gpuacct.server.mail.MailSettings;

/** Reads the sections that a running server takes up, but for the policy's. */
final class SiteConfig {
  private static final int SUBMISSIONS_PORT = 465;
  private static final long WEEK_SECONDS = 7 * 86_400;

  private SiteConfig() {}

  static Roles roles(ConfigFile file) {
    return new Roles(
        file.list("access.admins"),
        file.list("access.support"),
        file.tables("manager").stream().map(SiteConfig::manager).toList(),
        file.flag("access.munge").orElse(true));
  }

  static Rates rates(ConfigFile file) {
    return new Rates(
        file.decimal("energy.price_per_kwh", 1_000_000).orElse(null),
        file.text("energy.currency").orElse(null),
        file.decimal("energy.co2_grams_per_kwh", 10_000).orElse(null));
  }

  static AdviceSettings advice(ConfigFile file) {
    AdviceSettings usual = AdviceSettings.DEFAULT;
    Map<String, String> links = new HashMap<>();
    for (Finding.Kind kind : Finding.Kind.values()) {
      file.text("advice.links." + kind.word()).ifPresent(link -> links.put(kind.word(), link));
    }
    return new AdviceSettings(
        file.spanMs("advice.min_duration", 0, WEEK_SECONDS).orElse(usual.shortestMs()),
        file.percent("advice.min_measured_pct").orElse(usual.measuredPct()),
        file.spanMs("advice.idle_edge", 1, WEEK_SECONDS).orElse(usual.idleEdgeMs()),
        file.percent("advice.starved_below_pct").orElse(usual.starvedBelowPct()),
        file.percent("advice.low_below_pct").orElse(usual.lowBelowPct()),
        file.percent("advice.sm_below_pct").orElse(usual.smBelowPct()),
        file.percent("advice.lag_points").orElse(usual.lagPoints()),
        file.percent("advice.smaller_below_pct").orElse(usual.smallerBelowPct()),
        file.percent("advice.memory_above_pct").orElse(usual.memoryAbovePct()),
        file.percent("advice.throttled_above_pct").orElse(usual.throttledAbovePct()),
        file.spanMs("advice.stall", 1, WEEK_SECONDS).orElse(usual.stallMs()),
        file.percent("advice.stall_power_pct").orElse(usual.stallPowerPct()),
        links,
        file.tables("gpu_type").stream()
            .collect(
                Collectors.groupingBy(
                    table -> table.text("gpu_type.cluster").orElse(""),
                    Collectors.mapping(SiteConfig::gpuType, Collectors.toList()))));
  }

  static MailSettings mail(ConfigFile file) {
    MailSettings.Login login =
        file.text("mail.user")
            .map(
                user ->
                    new MailSettings.Login(
                        user,
                        file.file("mail.password_file")
                            .orElseThrow(
                                () ->
                                    file.wrong(
                                        "mail.password_file",
                                        "the file that holds the password of mail.user"))))
            .orElse(null);
    String url =
        file.parsed(
                "webhook.url",
                "an http or https URL",
                text -> Optional.of(text).filter(one -> one.matches("https?://\\S+")))
            .orElse(null);
    Path urlFile = file.file("webhook.url_file").orElse(null);
    boolean isEnabled = file.flag("mail.enabled").orElse(true);
    if (!isEnabled && url == null && urlFile == null) {
      throw file.fault(
          "mail.enabled",
          "switches mail off, and has no webhook.url, so no warning could be sent; set one of them");
    }
    String from =
        file.parsed(
                "mail.from",
                "one mail address",
                text -> Optional.of(text).filter(one -> one.matches("[^@,]+(@[\\w.-]+>?)?")))
            .orElse("gpuacct@localhost");
    InetSocketAddress smtp = file.address("mail.smtp", "localhost:25");
    return new MailSettings(
        isEnabled,
        smtp,
        file.flag("mail.implicit_tls").orElse(smtp.getPort() == SUBMISSIONS_PORT)
            ? MailSettings.Encryption.IMPLICIT_TLS
            : file.flag("mail.starttls").orElse(login != null)
                ? MailSettings.Encryption.STARTTLS
                : MailSettings.Encryption.NONE,
        login,
        file.file("mail.sendmail").orElse(null),
        from,
        file.list("mail.admin").isEmpty()
            ? "root@localhost"
            : String.join(",", file.list("mail.admin")),
        file.parsed(
                "mail.domain",
                "a domain such as \"example.org\"",
                text ->
                    Optional.of(text.replaceFirst("^@", "")).filter(one -> one.matches("[\\w.-]+")))
            .orElse(from.contains("@") ? from.replaceAll(".*@|>", "") : "localhost"),
        url == null && urlFile == null ? null : new MailSettings.Webhook(url, urlFile));
  }

  static BulletinSettings bulletins(ConfigFile file) {
    return new BulletinSettings(
        file.word("notify.job_end", BulletinSettings.JobEnd.class)
            .orElse(BulletinSettings.JobEnd.NEVER),
        file.paragraphs("notify.job_end_text"),
        file.word("notify.digest", DayOfWeek.class).orElse(null),
        file.paragraphs("notify.digest_text"));
  }

  static WebSettings web(ConfigFile file) {
    List<String> proxies = file.list("web.proxies");
    if (!proxies.stream().allMatch(WebSettings::isNetwork)) {
      throw file.wrong(
          "web.proxies", "addresses or networks, such as [\"10.0.0.5\", \"10.1.0.0/24\"]");
    }
    if (!proxies.isEmpty() && file.file("web.proxy_secret_file").isEmpty()) {
      throw file.fault(
          "web.proxies",
          "has web.proxies and no web.proxy_secret_file, so any program on those hosts could claim to be any user; put `openssl rand -hex 32` into such a file, and have the proxy send it as Gpuacct-Proxy-Secret");
    }
    return new WebSettings(
        file.parsed(
                "web.url",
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
        file.parsed(
                "web.user_header",
                "a header's name, such as \"X-Forwarded-User\"",
                text -> Optional.of(text).filter(name -> name.matches("[\\w-]+")))
            .orElse("X-Forwarded-User"),
        file.file("web.proxy_secret_file").map(path -> proxySecret(file, path)).orElse(null),
        file.flag("web.open_metrics").orElse(true));
  }

  private static String proxySecret(ConfigFile file, Path path) {
    String secret = TextInput.ofSmallFile(path);
    if (!secret.matches("[!-~]{16,}")) {
      throw file.wrong(
          "web.proxy_secret_file",
          "a file with one word of 16 characters or more, as from `openssl rand -hex 32`");
    }
    return secret;
  }

  private static Phrasebook.GpuType gpuType(ConfigFile table) {
    return new Phrasebook.GpuType(
        table
            .text("gpu_type.name")
            .orElseThrow(() -> table.wrong("gpu_type.name", "what users call it")),
        Math.round(
            table
                    .decimal("gpu_type.memory_gib", 10_000)
                    .orElseThrow(() -> table.wrong("gpu_type.memory_gib", "a number"))
                * (1L << 30)),
        table.text("gpu_type.request").orElse(""));
  }

  private static Roles.Manager manager(ConfigFile table) {
    if (table.list("manager.who").isEmpty()) {
      throw table.wrong(
          "manager.who", "a list of users and groups, such as [\"carol\", \"@leads\"]");
    }
    if (table.list("manager.accounts").isEmpty()) {
      throw table.wrong("manager.accounts", "a list such as [\"physics\"]");
    }
    return new Roles.Manager(
        table.list("manager.who"),
        table.list("manager.accounts"),
        table.text("manager.cluster").orElse(null));
  }
}
