package org.gpuacct.e2e;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** A server with something of everything, and a browser, for each class of tests. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class InBrowser {
  Path folder;
  @AutoClose SampleSite site;
  @AutoClose Chromium chromium;
  String root;

  @BeforeAll
  void start(@TempDir Path empty) throws IOException {
    folder = empty;
    site = new SampleSite(folder);
    chromium = new Chromium();
    root = site.link("root").replaceFirst("sign-in.*", "");
  }

  @AfterEach
  void nothingWentWrong() {
    chromium.closeWindows();
    List<String> complaints = List.copyOf(chromium.complaints);
    chromium.complaints.clear();
    assertThat(complaints).isEmpty();
  }

  Page signIn(String user) {
    Page page = chromium.window();
    page.navigate(site.link(user));
    return page;
  }

  static void follow(Page page, String link) {
    page.getByRole(AriaRole.LINK, new Page.GetByRoleOptions().setName(link)).first().click();
    page.waitForLoadState();
  }

  /** A browser logs the status of a page that is refused, and that is all that it may log. */
  String refused(Page page, String address, int status) {
    assertThat(page.navigate(root + address).status()).isEqualTo(status);
    String text = page.locator("main").innerText();
    chromium.complaints.removeIf(line -> line.contains("responded with a status of " + status));
    return text;
  }

  static String inIndia(long timeMs) {
    return Instant.ofEpochMilli(timeMs)
        .atZone(ZoneId.of("Asia/Kolkata"))
        .toLocalDateTime()
        .toString()
        .replace('T', ' ');
  }

  static void point(Page page, Locator plot, double across, double down) {
    // In one step, since a renewal replaces the chart.
    List<?> place =
        (List<?>)
            plot.evaluate(
                "(plot, [across, down]) => { plot.scrollIntoView({block: 'nearest'}); const box = plot.getBoundingClientRect(); return [box.x + across * box.width, box.y + down * box.height]; }",
                List.of(across, down));
    page.mouse()
        .move(((Number) place.getFirst()).doubleValue(), ((Number) place.getLast()).doubleValue());
  }

  /** Runs the page's clock on until its live parts have been replaced. */
  static void renew(Page page) {
    page.evaluate(
        "window.isRenewed = false; document.addEventListener('refreshed', () => window.isRenewed = true)");
    Shell.eventually(
        () -> {
          page.clock().fastForward(10_000);
          assertThat(page.evaluate("window.isRenewed")).isEqualTo(true);
        });
  }
}
