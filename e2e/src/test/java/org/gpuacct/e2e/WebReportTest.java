package org.gpuacct.e2e;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Page;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebReportTest extends InBrowser {
  @Test
  void theSavedReportShowsTheSameWithoutTheServer(@TempDir Path saved) {
    Page page = signIn("root");
    follow(page, "Report");
    assertThat(page.locator("h1")).containsText("all jobs");
    assertThat(page.locator("#steps")).containsText("no steward has listed its nodes");
    String heading = page.locator("h1").innerText();
    page.waitForDownload(() -> page.getByText("Save as one file").click())
        .saveAs(saved.resolve("report.html"));

    Page offline = page.context().newPage();
    offline.navigate(saved.resolve("report.html").toUri().toString());
    assertThat(offline.locator("h1")).hasText(heading);
    assertThat(offline.locator("#accounts")).containsText("physics");
    assertThat(offline.locator("#accounts rect.busy").first()).hasCSS("fill", "rgb(0, 114, 178)");
    assertThat(offline.locator("script, link, img")).hasCount(0);
  }
}
