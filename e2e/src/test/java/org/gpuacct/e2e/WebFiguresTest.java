package org.gpuacct.e2e;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.protocol.format.Batch;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** That a page answers what its address and its headings say. */
class WebFiguresTest extends InBrowser {
  private static final long DAY_MS = 24 * Feed.HOUR_MS;
  private static final String MEMBER = "games";

  private long weekMs;

  @BeforeAll
  void addJobs() {
    weekMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS - 7 * DAY_MS;
    site.addJob(
        Feed.attempt("30", 0, MEMBER, "physics", 2),
        "long",
        weekMs - 4 * DAY_MS,
        weekMs + 2 * Feed.HOUR_MS,
        500);
    site.addJob(
        Feed.attempt("31", 0, MEMBER, "physics", 1),
        "Étude",
        weekMs + DAY_MS,
        weekMs + 2 * DAY_MS,
        50);
    site.addJob(
        Feed.attempt("32", 0, SampleSite.MANAGER, null, 1),
        "own",
        weekMs + DAY_MS,
        weekMs + DAY_MS + Feed.HOUR_MS,
        900);
    site.feed.job(
        new JobFacts(
            Feed.attempt("33", 0, MEMBER, "chem", 1),
            "unmeasured",
            JobState.COMPLETED,
            weekMs - 9 * DAY_MS,
            weekMs - 8 * DAY_MS),
        List.of("dark"),
        0);
  }

  private static double sum(Locator cells) {
    return cells.allInnerTexts().stream()
        .mapToDouble(text -> Double.parseDouble(text.replace(",", "")))
        .sum();
  }

  @Test
  void aListUnderAPeriodShowsThePartInsideIt() {
    Page page = signIn(SampleSite.MANAGER);
    follow(page, "Accounts");
    follow(page, "physics");
    double total = sum(page.locator("#members tr:has-text('" + MEMBER + "') td:nth-child(3)"));
    follow(page, MEMBER);
    follow(page, "Idle, h");

    assertThat(page.locator("td.job b")).hasText(new String[] {"31", "30"});
    assertThat(page.locator("td.idle").first()).containsText("22.8");
    assertThat(sum(page.locator("td.held")))
        .isCloseTo(total, within(0.11))
        .as("the week starts at a whole hour")
        .isBetween(24 + 2 * 1.9, 24 + 2 * 3.1);
  }

  @Test
  void anAddressSaysWhoseJobsItShows() {
    Page owner = signIn(SampleSite.OWNER);
    owner.getByLabel("Search").fill("train");
    owner.keyboard().press("Enter");
    assertThat(owner.locator("td.job b")).hasText(new String[] {"20"});

    Page manager = signIn(SampleSite.MANAGER);
    assertThat(manager.locator("td.job b")).hasText(new String[] {"32"});
    manager.navigate(owner.url());
    assertThat(manager.locator("td.job b")).hasText(new String[] {"20"});
  }

  @Test
  void aRangeThatCutsSamplesKeepsTheirMemory() throws IOException {
    Page page = signIn(SampleSite.OWNER);
    page.navigate(
        root
            + "job?id=7&since_ms=%d&until_ms=%d"
                .formatted(site.startMs + 7_000, site.startMs + 22_000));
    List<String> rows =
        Files.readAllLines(
            page.waitForDownload(() -> page.getByText("Download this range").click()).path());

    assertThat(rows)
        .filteredOn(row -> row.contains("g01-0"))
        .hasSize(3)
        .allMatch(row -> row.contains("," + (50L << 30) + ","));
  }

  @Test
  void figuresThatAreNotRenewedSayHowOldTheyAre() {
    Page page = signIn(SampleSite.OWNER);
    page.locator("#running td.job").first().selectText();
    assertThat(page.locator("#stale"))
        .containsText("while text is selected. These figures are from 20");
    assertThat(page.locator(".live")).isHidden();
    page.evaluate("getSelection().empty()");

    site.shell.bash("kill -STOP " + site.server.process().pid()).ok();
    try {
      assertThat(page.locator("#stale"))
          .containsText("has not answered yet. These figures are from 20");
    } finally {
      site.shell.bash("kill -CONT " + site.server.process().pid()).ok();
    }
    assertThat(page.locator("#stale")).isHidden();
    assertThat(page.locator(".live")).isVisible();
  }

  @Test
  void faultsAreThePeriodsOwnAndNoListIsCutInSilence() {
    long atMs = weekMs + DAY_MS + 60_000;
    List<GpuFault> faults = new ArrayList<>();
    faults.add(
        new GpuFault(
            Feed.gpu("n31", 0),
            atMs,
            atMs + 600_000,
            GpuFault.Kind.UNREADABLE,
            null,
            true,
            "It does not answer"));
    for (int i = 0; i < 35; i++) {
      faults.add(
          new GpuFault(
              Feed.gpu("n31", 0),
              site.startMs + 3 * Feed.HOUR_MS + i * 1_000L,
              GpuFault.Kind.PAUSED,
              null,
              false,
              "Paused"));
    }
    site.feed.send("n31", Batch.ofSamples(List.of(), faults));
    Page page = signIn("root");

    page.navigate(root + "cluster");
    assertThat(page.locator("#faults")).containsText("20 of 37 are shown");
    assertThat(page.locator("#faults li").first()).containsText("Xid 79");
    page.locator("#faults").getByText("Show all").click();
    assertThat(page.locator("#faults li")).hasCount(37);

    LocalDate day = LocalDate.ofInstant(Instant.ofEpochMilli(atMs), ZoneOffset.UTC);
    page.navigate(root + "cluster?from=" + day + "&to=" + day);
    assertThat(page.locator("#faults li"))
        .containsText("It does not answer ended " + inIndia(atMs + 600_000).substring(0, 16));
    assertThat(page.locator("#faults li a").getAttribute("href"))
        .isEqualTo("job?id=31&cluster=test");
  }

  @Test
  void switchingWhoseJobsAndClearingFiltersChangeNothingElse() {
    Page page = signIn("root");
    follow(page, "More ended jobs");
    follow(page, "Everyone's");
    assertThat(page.locator("#running td.job b")).hasText(new String[] {"21", "20"});

    page.getByLabel("Search").fill("nothing");
    page.keyboard().press("Enter");
    assertThat(page.locator(".empty")).containsText("No job fits");
    page.goBack();
    assertThat(page.getByLabel("Search")).hasValue("");

    page = signIn(SampleSite.MANAGER);
    page.navigate(root + "jobs?mine=false&search=nothing");
    follow(page, "clear the filters");
    assertThat(page.locator("#running td.job b")).hasText(new String[] {"21", "20"});
  }

  @Test
  void accountsAddUpToTheClusterAndNameTheirs() {
    Page page = signIn("root");
    page.navigate(root + "cluster");
    double held = sum(page.locator("#waste td:nth-child(3)"));
    follow(page, "Accounts");
    assertThat(page.locator("tbody")).containsText("No account");
    assertThat(sum(page.locator("td:nth-child(3)"))).isCloseTo(held, within(0.4));

    page.navigate(root + "account?name=physics&cluster=test");
    assertThat(page.locator(".facts")).containsText("cluster test");
  }

  @Test
  void theWorstComesFirstAtEveryWidth() {
    Page page = signIn("root");
    for (int width : List.of(1080, 360)) {
      page.setViewportSize(width, 800);
      page.navigate(root + "jobs?user=" + MEMBER);
      follow(page, "Utilization");
      assertThat(page.locator("td.job b")).hasText(new String[] {"31", "30", "33"});
      follow(page, "Idle, h");
      assertThat(page.locator("td.job b")).hasText(new String[] {"30", "31", "33"});
      assertThat(page.locator("td.idle").first()).isVisible();
    }
    page.navigate(root + "account?name=physics");
    follow(page, "Utilization");
    assertThat(page.locator("#members tbody a")).hasText(new String[] {MEMBER, SampleSite.OWNER});
    follow(page, "Utilization");
    assertThat(page.locator("#members tbody a")).hasText(new String[] {SampleSite.OWNER, MEMBER});
    page.navigate(root + "cluster");
    assertThat(page.locator(".holder")).hasText("GPU 1 idle: daemon, job 21");
  }

  @Test
  void aSearchFoldsTheCaseOfAnyLetter() {
    Page page = signIn("root");
    for (String word : List.of("éTUDE", "Étude")) {
      page.getByLabel("Search").fill(word);
      page.waitForResponse("**/jobs?*", () -> page.keyboard().press("Enter"));
      assertThat(page.locator("td.job b")).hasText(new String[] {"31"});
    }
  }
}
