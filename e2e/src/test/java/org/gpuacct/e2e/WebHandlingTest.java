package org.gpuacct.e2e;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import com.microsoft.playwright.Browser;
import com.microsoft.playwright.CDPSession;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.assertions.PageAssertions;
import com.microsoft.playwright.options.BoundingBox;
import java.util.List;
import java.util.regex.Pattern;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.junit.jupiter.api.Test;

/** That the pages keep their reader's place, and say what to do. */
class WebHandlingTest extends InBrowser {
  private Page withOwnClock(String user, String address) {
    Page page = signIn(user);
    page.clock().install();
    page.navigate(root + address);
    return page;
  }

  @Test
  void aJobStartsAndEndsWhileItsPagesAreOpen() {
    Page list = withOwnClock("games", "jobs");
    assertThat(list.locator(".empty")).containsText("submit one");
    long nowMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS;
    Attempt job = Feed.attempt("40", 0, "games", "chem", 1);
    site.feed.samples("brief", 1, nowMs - 120_000, nowMs - 60_000, (_, _) -> 1_000);
    site.feed.job(
        new JobFacts(job, "brief", JobState.RUNNING, nowMs - 120_000, null), List.of("brief"), 0);
    renew(list);
    assertThat(list.locator("#running td.job")).hasText("40 brief");
    Page page = withOwnClock("games", "job?id=40");
    assertThat(page.locator(".facts")).containsText("running");

    site.feed.samples("brief", 1, nowMs - 60_000, nowMs, (_, _) -> 0);
    site.feed.job(
        new JobFacts(job, "brief", JobState.COMPLETED, nowMs - 120_000, nowMs),
        List.of("brief"),
        0);
    renew(list);
    renew(page);
    assertThat(list.locator("#running")).hasCount(0);
    assertThat(list.locator("#ended td.use")).hasText("50.0%");
    assertThat(page.locator(".facts")).containsText("completed");
    assertThat(page.locator(".verdict h2")).containsText("50.0%");
    assertThat(page.locator("#charts")).hasAttribute("aria-busy", "false");
    point(page, page.locator(".u-over").first(), 0.9, 0.5);
    assertThat(page.locator(".uplot").first().locator(".u-value").last()).hasText("0.0%");
  }

  @Test
  void aRenewalKeepsHiddenLinesTheCursorADragAndTheFocus() {
    Page page = withOwnClock(SampleSite.OWNER, "job?id=20");
    page.locator(".uplot").last().locator(".u-series th").last().click();
    page.locator("#plots").press("Shift+ArrowRight");
    Locator time = page.locator(".u-value").first();
    String before = time.innerText();
    page.waitForResponse("**/series?*", () -> renew(page));
    assertThat(page.locator("#charts")).hasAttribute("aria-busy", "false");
    assertThat(page.locator(".u-off")).hasCount(1);
    assertThat(time).hasText(before);
    assertThat(page.locator("#plots")).isFocused();

    Locator plot = page.locator(".u-over").first();
    // On a slow host, the notice of a late answer can move the chart from under the press.
    Shell.eventually(
        () -> {
          point(page, plot, 0.2, 0.5);
          page.mouse().down();
          point(page, plot, 0.3, 0.5);
          page.waitForResponse("**/series?*", () -> renew(page));
          point(page, plot, 0.4, 0.5);
          page.mouse().up();
          assertThat(page)
              .hasURL(
                  Pattern.compile("since_ms="),
                  new PageAssertions.HasURLOptions().setTimeout(10_000));
        });
  }

  @Test
  void aZoomSurvivesListingAllGpusAndAFailedOneCanBeTriedAgain() {
    Page page = signIn("root");
    page.navigate(root + "job?id=8");
    assertThat(page.locator(".uplot")).hasCount(4);
    page.route("**/series?*", route -> route.abort());
    page.getByText("Zoom in", new Page.GetByTextOptions().setExact(true)).click();
    assertThat(page.locator("#plot-note")).containsText("does not answer");
    assertThat(page.locator(".uplot")).hasCount(4);
    page.unrouteAll();
    chromium.complaints.removeIf(line -> line.contains("ERR_FAILED"));
    page.getByText("Try again").click();
    assertThat(page.locator("#plot-note")).containsText("Each step");

    follow(page, "List all 200");
    assertThat(page.url()).contains("all_gpus=true", "since_ms=", "until_ms=");
  }

  @Test
  void theKeyboardReachesEveryRowOfTheHeatMap() {
    Page page = signIn("root");
    page.navigate(root + "job?id=8");
    assertThat(page.locator(".uplot")).hasCount(4);
    for (String key : List.of("ArrowRight", "Shift+ArrowDown", "ArrowDown", "ArrowRight")) {
      page.locator("#plots").press(key);
    }
    assertThat(page.locator(".uplot").first().locator(".u-value").last())
        .hasText("big01 GPU 3: 90.3%");
  }

  @Test
  void aFingerZooms() {
    Page page =
        chromium.window(
            new Browser.NewContextOptions()
                .setViewportSize(360, 740)
                .setHasTouch(true)
                .setIsMobile(true));
    page.navigate(site.as(SampleSite.OWNER, "web", "7").ok().strip());
    Locator plot = page.locator(".u-over").first();
    plot.scrollIntoViewIfNeeded();
    BoundingBox box = plot.boundingBox();
    CDPSession screen = page.context().newCDPSession(page);
    List<String> steps = List.of("touchStart", "touchMove", "touchMove", "touchMove", "touchEnd");
    for (int i = 0; i < steps.size(); i++) {
      String finger =
          i == 4 ? "" : "{x: %d, y: %d}".formatted((int) box.x + 30 * (i + 1), (int) box.y + 20);
      screen.send(
          "Input.dispatchTouchEvent",
          JsonParser.parseString("{type: %s, touchPoints: [%s]}".formatted(steps.get(i), finger))
              .getAsJsonObject());
    }
    assertThat(page).hasURL(Pattern.compile("since_ms="));
  }

  @Test
  void errorsSayWhatToDoInTheReadersWords() {
    Page page = signIn(SampleSite.MANAGER);
    assertThat(refused(page, "job?record_id=999999", 404))
        .contains("ask the cluster's admin")
        .doesNotContain("record_id");
    assertThat(refused(page, "account?name=physics&from=2020-03-02&to=2020-03-01", 400))
        .contains("The first day must")
        .doesNotContain("parameter");
    page.getByLabel("From").fill("2020-02-01");
    page.getByText("Show").click();
    assertThat(page.locator("h1")).hasText("Account physics");

    page.context().clearCookies();
    assertThat(refused(page, "jobs", 401)).contains("gpuacct web");
    assertThat(
            page.evaluate(
                "fetch('jobs').then(() => fetch('api/v1/samples.csv?record_id=1')).then(answer => answer.text())"))
        .asString()
        .contains("signed out")
        .doesNotContain("Bearer");
    chromium.complaints.removeIf(line -> line.contains("status of 401"));
  }

  @Test
  void aManagerHasTheirAccountBeforeItsFirstJob() {
    Page page = signIn("sys");
    follow(page, "Accounts");
    assertThat(page.locator("main")).not().containsText("You manage no account");
    assertThat(page.navigate(root + "account?name=new").status()).isEqualTo(200);
  }

  @Test
  void timesNameTheirZoneAndALongNameLeavesTheFiguresOnAPhone() {
    site.addJob(
        Feed.attempt("41", 0, "research_software_engineering_service@ad.example.org", "chem", 1),
        "x",
        site.startMs,
        site.startMs + 60_000,
        500);
    Page page = signIn("root");
    page.navigate(root + "job?id=7");
    assertThat(page.locator(".facts")).containsText("UTC+05:30");
    assertThat(page.locator("#zone")).containsText("Downloads are in UTC");

    page.setViewportSize(360, 740);
    page.navigate(root + "account?name=chem");
    assertThat(
            page.locator("#members .scroll")
                .evaluate("list => list.scrollWidth - list.clientWidth"))
        .isEqualTo(0);
  }
}
