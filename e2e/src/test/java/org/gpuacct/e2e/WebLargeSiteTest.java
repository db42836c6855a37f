package org.gpuacct.e2e;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Page;
import org.gpuacct.host.Clocks;
import org.junit.jupiter.api.Test;

class WebLargeSiteTest extends InBrowser {
  @Test
  void theClusterPageShowsTheNodesThatNeedALookAndLeadsToTheRest() {
    long nowMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS;
    for (int n = 0; n < 70; n++) {
      site.feed.samples("rack" + n, 1, nowMs - 60_000, nowMs, (_, _) -> 0);
    }
    site.feed.samples("zzz", 16, nowMs - Feed.HOUR_MS - 60_000, nowMs - Feed.HOUR_MS, (_, _) -> 0);

    Page page = signIn("root");
    page.navigate(root + "cluster");
    assertThat(page.locator(".node")).hasCount(60);
    assertThat(page.locator(".node h3").first()).containsText("zzz");
    assertThat(page.locator("#nodes tbody tr")).hasCount(60);

    page.locator("#now").getByText("Show all").first().click();
    assertThat(page.locator(".node h3").getByText("rack")).hasCount(70);
    assertThat(page.locator("#nodes tbody tr").getByText("rack")).hasCount(70);
  }
}
