package org.gpuacct.e2e;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Page;
import java.util.List;
import java.util.regex.Pattern;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Phase;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The pages about several jobs, and about a job's phases. */
class WebSweepsTest extends InBrowser {
  @BeforeAll
  void addJobs() {
    long startMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS - 300 * Feed.HOUR_MS;
    for (int task = 1; task <= 3; task++) {
      long fromMs = startMs + 2L * task * Feed.HOUR_MS;
      site.addJob(
          Feed.attempt("40_" + task, 0, SampleSite.OWNER, "physics", 1),
          "<b>lr</b>",
          fromMs,
          fromMs + Feed.HOUR_MS,
          task == 2 ? 0 : 300 * task);
    }
    site.feed.steps(
        new Phase(
            Feed.attempt("40_1", 0, SampleSite.OWNER, "physics", 1).key(),
            "0",
            "<i>fit</i>",
            startMs + 2 * Feed.HOUR_MS,
            null,
            List.of()));
  }

  @Test
  void aTaskLeadsToItsSweepToAComparisonAndToWhatToAskFor() {
    Page page = signIn(SampleSite.OWNER);
    page.navigate(root + "job?id=40_1");
    assertThat(page.locator("#phases")).containsText("step 0 <i>fit</i>");
    follow(page, "The whole sweep");
    assertThat(page.locator(".verdict h2"))
        .containsText("3 tasks: 3 completed. 3.00 GPU-hours at 40.0%. 2 never used its GPU");
    assertThat(page.locator("#tasks")).containsText("<b>lr</b>");
    follow(page, "40_3");
    follow(page, "Compare");
    page.getByLabel("Another job's id").fill("40_1");
    page.keyboard().press("Enter");
    assertThat(page.locator("#figures th")).hasText(new String[] {"Job", "40_3", "40_1"});
    point(page, page.locator(".u-over").first(), 0.5, 0.5);
    assertThat(page.locator(".u-legend").first())
        .containsText(Pattern.compile("40_3.*90.0%.*40_1.*30.0%"));
    follow(page, "Job 40_1");
    follow(page, "What to ask for next");
    assertThat(page.locator(".verdict h2")).hasText("Ask for 1 GPU, for 1h15m.");
  }
}
