package org.gpuacct.e2e;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.Download;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Response;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import com.microsoft.playwright.options.Cookie;
import com.microsoft.playwright.options.SameSiteAttribute;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.junit.jupiter.api.Test;

/** The pages, in a real browser. */
class WebTest extends InBrowser {
  @Test
  void aLinkSignsInOnceAndSigningOutEndsTheSession() {
    Page page = chromium.window();
    assertThat(refused(page, "job?id=7", 401))
        .contains("gpuacct web")
        .doesNotContain(SampleSite.OWNER);
    String link = site.as(SampleSite.OWNER, "web", "20").ok().strip();
    Response landing = page.navigate(link);
    assertThat(page).hasURL(root + "job?id=20");
    assertThat(landing.headerValue("Content-Security-Policy"))
        .contains("default-src 'none'")
        .doesNotContain("unsafe");
    Cookie cookie = page.context().cookies().getFirst();
    assertThat(cookie.httpOnly).isTrue();
    assertThat(cookie.sameSite).isEqualTo(SameSiteAttribute.LAX);
    assertThat(refused(chromium.window(), link.substring(root.length()), 401))
        .contains("no longer works");

    page.navigate(link);
    page.getByText("Sign out").click();
    assertThat(page.locator("h1")).hasText("You are signed out");
    page.navigate(root + "sign-out");
    assertThat(page.locator("h1")).hasText("You are signed out");
    page.context().addCookies(List.of(cookie));
    refused(page, "jobs", 401);
  }

  @Test
  void anOwnerFindsSortsAndPagesTheirJobs() {
    Page page = signIn(SampleSite.OWNER);
    assertThat(page.locator("h1")).hasText("My jobs");
    assertThat(page.locator("header nav a")).hasText(new String[] {"Jobs"});
    assertThat(page.locator("#running td.job")).hasText(new String[] {"21 notebook", "20 train"});
    assertThat(page.locator("#running td.state")).containsText(new String[] {"idle 1h", "88.0%"});
    Locator newest = page.locator("#ended tbody tr").first();
    assertThat(newest).containsText(SampleSite.HOSTILE_NAME);
    assertThat(newest.locator("time")).hasText(inIndia(site.startMs));
    assertThat(newest.locator(".finding")).containsText("Used 1 of its 2 GPUs");
    assertThat(newest.locator("path").getAttribute("d").split("M", -1))
        .as("a line with one gap")
        .hasSize(3);
    assertThat(page.locator("main")).not().containsText("secret-project");

    assertThat(page.locator("#ended tbody tr")).hasCount(25);
    follow(page, "More ended jobs");
    assertThat(page.locator("#ended tbody tr")).hasCount(7);
    follow(page, "Jobs");
    follow(page, "Utilization");
    assertThat(page.locator("#running td.job").first()).hasText("21 notebook");
    follow(page, "Utilization");
    assertThat(page.locator("#running td.job").first()).hasText("20 train");
    page.getByLabel("Search").fill(" <SCRIPT>");
    page.keyboard().press("Enter");
    assertThat(page.locator("td.job b")).hasText(new String[] {"7", "7"});
    page.getByLabel("State").selectOption("failed");
    page.keyboard().press("Tab");
    page.getByRole(AriaRole.BUTTON, new Page.GetByRoleOptions().setName("Filter")).press("Enter");
    assertThat(page.locator(".empty")).containsText("clear the filters");
    assertThat(page.url())
        .contains("search=", "state=failed", "sort=utilization")
        .doesNotContain("days=");

    page.navigate(root + "job?id=5");
    assertThat(page.locator("h2")).hasText("Its 30 parts");
    follow(page, "More parts");
    assertThat(page.locator("tbody tr")).hasCount(5);
  }

  @Test
  void aJobsChartsZoomDownToItsSamplesAndTheViewCanBeShared() throws IOException {
    Page page = signIn(SampleSite.OWNER);
    page.locator("#ended td.job a").first().click();
    assertThat(page.locator("h1")).containsText(SampleSite.HOSTILE_NAME);
    assertThat(page.locator(".verdict h2"))
        .containsText("Its 2 GPUs were busy 39.8% of the measured time");
    assertThat(page.locator("[data-mark=fault]")).containsText("Xid 79");
    assertThat(page.locator(".uplot")).hasCount(3);
    assertThat(page.locator("#plot-note")).containsText("mean of 20 seconds");

    Locator plot = page.locator(".u-over").first();
    Locator memory = page.locator(".uplot").nth(1).locator(".u-value");
    point(page, plot, 0.3, 0.5);
    assertThat(memory.nth(1)).hasText("50.0 GiB");
    point(page, plot, 0.56, 0.5);
    assertThat(memory.nth(1)).hasText("-");

    point(page, page.locator(".u-over").last(), 0.25, 0.5);
    page.mouse().down();
    point(page, page.locator(".u-over").last(), 0.28, 0.5);
    point(page, page.locator(".u-over").last(), 0.3, 0.5);
    page.mouse().up();
    assertThat(page.locator("#plot-note")).containsText("10 seconds, so the raw samples show");

    Page manager = signIn(SampleSite.MANAGER);
    manager.navigate(page.url());
    assertThat(manager.locator("#plot-note")).containsText("raw samples");
    manager.navigate(
        root + "job?id=7&since_ms=%d&until_ms=%d".formatted(site.startMs, site.startMs + 60_000));
    assertThat(manager.locator(".uplot")).hasCount(3);
    manager.locator("#plots").press("ArrowRight");
    manager.locator("#plots").press("ArrowRight");
    assertThat(manager.locator(".uplot").first().locator(".u-value"))
        .hasText(new String[] {inIndia(site.startMs + 10_000), "71.0%", "0.0%"});
    assertThat(
            Files.readAllLines(
                manager
                    .waitForDownload(() -> manager.getByText("Download this range").click())
                    .path()))
        .hasSize(1 + 2 * 6);

    page.getByRole(AriaRole.BUTTON, new Page.GetByRoleOptions().setName("Whole job"))
        .press("Enter");
    assertThat(page.locator("#plot-note")).containsText("mean of 20 seconds");
    Download download = page.waitForDownload(() -> page.getByText("Download CSV").click());
    site.shell.gpuacct("job", "7", "--save").ok();
    assertThat(download.path())
        .hasSameTextualContentAs(folder.resolve(download.suggestedFilename()));
    page.navigate(root + "job?id=7&since_ms=1&until_ms=2");
    assertThat(page.locator("#plot-note")).containsText("did not run in this range");
    page.locator("[data-move=all]").click();
    assertThat(page).hasURL(root + "job?id=7");
    follow(page, "Attempt 1");
    assertThat(page.locator(".facts")).containsText("requeued");
  }

  @Test
  void anotherUsersJobLooksLikeNone() {
    Page page = signIn(SampleSite.OWNER);
    assertThat(refused(page, "job?id=8", 404))
        .isEqualTo(refused(page, "job?id=9", 404).replace("9", "8"));
    long record =
        site.shell.gpuacct("job", "8", "--format", "json").json().path("record_id").asLong();
    for (String address : List.of("job", "api/v1/series", "api/v1/samples.csv")) {
      assertThat(page.request().get(root + address + "?record_id=" + record).status())
          .isEqualTo(404);
    }
    refused(page, "account?name=physics", 404);
    refused(page, "cluster", 403);
    assertThat(refused(page, "jobs?days=week", 400)).contains("days=week");
    assertThat(refused(page, "job?id=%3Cscript%3Ealert(1)%3C/script%3E", 404)).contains("<script>");
    assertThat(refused(page, "jobs?serch=x", 400)).contains("serch=x");
    refused(page, "jobs/", 404);
    page.navigate(root + "accounts");
    assertThat(page.locator(".empty")).containsText("You manage no account");
  }

  @Test
  void aManagerSeesTheAccountOverAChosenPeriod() {
    Page page = signIn(SampleSite.MANAGER);
    assertThat(page.locator("#running td.user").first()).hasText(SampleSite.OWNER);
    follow(page, "Mine");
    assertThat(page.locator(".empty")).containsText("submit one");
    follow(page, "Accounts");
    assertThat(page.locator("tbody a")).hasText(new String[] {"physics"});
    follow(page, "physics");
    assertThat(page.locator("#members tbody a")).hasText(new String[] {SampleSite.OWNER});
    assertThat(page.locator("#plot-note")).containsText("3 hours");
    follow(page, "24 hours");
    assertThat(page.locator("#plot-note")).containsText("30 minutes");
    page.getByLabel("From").fill("2020-03-01");
    page.locator("[name=to]").fill("2020-03-31");
    page.getByText("Show").click();
    assertThat(page.locator(".facts time"))
        .hasText(new String[] {"2020-03-01 00:00", "2020-04-01 00:00"});
    assertThat(page.locator(".empty")).containsText("Choose a longer one");
    assertThat(refused(page, "account?name=physics&from=2000-01-01", 400)).contains("731 days");
    refused(page, "account?name=chem", 404);
    refused(page, "job?id=8", 404);
    refused(page, "cluster", 403);
  }

  @Test
  void anAdminSeesTheClusterLiveAndALargeJobAsAHeatMap() {
    Page page = signIn("root");
    follow(page, "Cluster");
    Locator tiles =
        page.locator(".node", new Page.LocatorOptions().setHasText("live")).locator(".tile");
    assertThat(tiles).hasClass(new String[] {"tile busy", "tile idle", "tile free", "tile sick"});
    assertThat(page.locator(".key")).containsText("203 silent");
    assertThat(page.locator("#risks tbody")).containsText("21 notebook");
    assertThat(page.locator("#risks .events")).containsText("would have been sent a warning");
    assertThat(page.locator("#waste tbody a"))
        .hasText(new String[] {SampleSite.OWNER, SampleSite.STRANGER});
    assertThat(page.locator("#trend canvas")).isVisible();
    assertThat(page.locator("#nodes tbody tr")).hasCount(27);

    site.feed.job(
        new JobFacts(
            Feed.attempt("22", 0, SampleSite.STRANGER, "chem", 1),
            "late",
            JobState.RUNNING,
            Clocks.SYSTEM.wallMs(),
            null),
        List.of("live"),
        2);
    tiles.nth(1).focus();
    assertThat(tiles.nth(2)).hasClass("tile idle");
    page.keyboard().press("Enter");
    assertThat(page.locator("h1")).hasText("Job 21 notebook");
    assertThat(page.locator("[data-mark=policy]")).containsText("a warning");

    page.navigate(root + "cluster?by=job");
    assertThat(page.locator("#waste")).containsText("<script>alert(1)</script>");
    page.navigate(root + "job?id=8");
    assertThat(page.locator(".uplot")).hasCount(4);
    Locator map = page.locator(".uplot").first();
    point(page, map.locator(".u-over"), 0.5, 100.5 / 200);
    assertThat(map.locator(".u-value").last()).hasText("big12 GPU 4: 0.0%");
    point(page, map.locator(".u-over"), 0.5, 3.5 / 200);
    assertThat(map.locator(".u-value").last()).hasText("big00 GPU 3: 90.3%");
    assertThat(page.locator("#gpus td").first()).hasText("big12 GPU 4");
    follow(page, "List all 200");
    assertThat(page.locator("#gpus tbody tr")).hasCount(200);
  }

  @Test
  void everyPageFitsAPhoneInTheDark() {
    Page page =
        chromium.window(
            new Browser.NewContextOptions()
                .setViewportSize(360, 740)
                .setColorScheme(ColorScheme.DARK));
    page.navigate(site.link("root"));
    for (String address :
        List.of("jobs", "job?id=7", "job?id=8", "accounts", "account?name=physics", "cluster")) {
      page.navigate(root + address);
      if (!address.endsWith("s") || address.contains("?")) {
        assertThat(page.locator("canvas").first()).isVisible();
      }
      assertThat(page.evaluate("document.documentElement.scrollWidth")).as(address).isEqualTo(360);
      assertThat(page.locator("body")).hasCSS("background-color", "rgb(17, 21, 28)");
    }
  }

  /** The manual's example as it stands, but for how Apache signs users in. */
  @Test
  void thePagesWorkBehindApacheAsTheManualSays() throws IOException {
    Needs.programs("apache2");
    int port = Shell.freePort();
    String portal = "http://127.0.0.1:" + port + "/gpuacct";
    String example =
        Shell.read(Needs.CHECKOUT.resolve("docs/admin/web.md"))
            .replaceFirst("(?s).*```apache\n(.*?)```.*", "$1")
            .replace(
                "AuthType openid-connect",
                "AuthType Basic\nAuthName portal\nAuthUserFile " + folder + "/passwords")
            .replace("http://127.0.0.1:9480/", root)
            .replace("/etc/apache2", folder.toString());
    String setUp =
        Shell.read(Needs.CHECKOUT.resolve("docs/admin/web.md"))
            .replaceFirst("(?s).*```\n(umask .*?)```.*", "$1")
            .replaceAll("/etc/(apache2|gpuacct)", folder.toString())
            .replace("chown gpuacct", "chown root");
    site.shell.bash("set -e; echo \"daemon:$(openssl passwd -apr1 pw)\" >passwords\n" + setUp).ok();
    Shell.write(
        folder.resolve("httpd.conf"),
        Stream.of(
                    "mpm_event authn_core authn_file authz_core authz_user auth_basic alias headers proxy proxy_http"
                        .split(" ", -1))
                .map("LoadModule %1$s_module /usr/lib/apache2/modules/mod_%1$s.so\n"::formatted)
                .collect(Collectors.joining())
            + "ServerName localhost\nListen 127.0.0.1:%d\nUser nobody\nGroup nogroup\nPidFile httpd.pid\nErrorLog httpd.log\n"
                .formatted(port)
            + example);
    Shell.Running apache =
        site.shell.start(
            List.of(
                "setsid", "apache2", "-DFOREGROUND", "-d", folder.toString(), "-f", "httpd.conf"));
    try {
      String settings = "web.url = '" + portal + "'\nweb.proxies = ['127.0.0.1']\n";
      site.configure(settings);
      Shell.eventually(() -> assertThat(site.server.err()).contains("no web.proxy_secret_file"));
      site.configure(settings + "web.proxy_secret_file = 'proxy.secret'");
      Shell.eventually(() -> assertThat(site.link("root")).startsWith(portal + "/sign-in?"));
      Shell.eventually(
          () ->
              assertThat(site.shell.bash("curl -si " + portal + "/jobs").out())
                  .as(apache::err)
                  .contains(" 401 "));

      Page page =
          chromium.window(
              new Browser.NewContextOptions().setHttpCredentials(SampleSite.OWNER, "pw"));
      page.setExtraHTTPHeaders(Map.of("X-Forwarded-User", "root"));
      page.navigate(portal);
      assertThat(page.locator(".who")).hasText(SampleSite.OWNER);
      follow(page, "20 train");
      assertThat(page.locator(".uplot")).hasCount(3);
      assertThat(page.url()).startsWith(portal + "/job?");
      page.navigate(site.link("root"));
      assertThat(page.locator("main")).containsText("first sign out of the site's portal");

      assertThat(refused(page, "cluster", 403)).as("past the proxy").doesNotContain("Jobs at risk");
    } finally {
      apache.process().destroy();
      site.configure("");
      Shell.eventually(() -> assertThat(site.link("root")).startsWith(root));
    }
  }

  @Test
  void aPrefixMayBeAPagesName() {
    Page page = signIn("root");
    site.configure("web.url = '" + root + "cluster'");
    try {
      Shell.eventually(() -> assertThat(site.link("root")).startsWith(root + "cluster/"));
      for (String address : List.of("cluster/cluster", "cluster")) {
        assertThat(page.request().get(root + address).text()).as(address).contains("Jobs at risk");
      }
    } finally {
      site.configure("");
      Shell.eventually(() -> assertThat(site.link("root")).startsWith(root + "sign-in"));
    }
  }

  @Test
  void anotherUsersLinkAsksFirst() {
    Page page = signIn(SampleSite.OWNER);
    String link = site.link(SampleSite.MANAGER);
    page.navigate(link);
    assertThat(page.locator("h1")).hasText("This link is for " + SampleSite.MANAGER);
    follow(page, "Stay signed in");
    assertThat(page.locator(".who")).hasText(SampleSite.OWNER);
    page.navigate(link);
    page.getByText("Switch to").click();
    assertThat(page.locator(".who")).hasText(SampleSite.MANAGER);
  }

  /** Any user's notebook on localhost is sent the cookie. */
  @Test
  void aSessionIsOfNoUseToAnotherUserOfTheHost() {
    Cookie cookie = signIn(SampleSite.OWNER).context().cookies().getFirst();
    String ask = "curl -si -b " + cookie.name + "=" + cookie.value + " " + root + "jobs";
    assertThat(site.shell.bash(ask).ok()).contains(" 200 ");
    assertThat(site.shell.bash("setpriv --reuid nobody " + ask).ok()).contains(" 401 ");
  }
}
