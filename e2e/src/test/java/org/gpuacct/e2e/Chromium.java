package org.gpuacct.e2e;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.gpuacct.host.Programs;

/** The system's Chromium, and all that its pages have complained of. */
final class Chromium implements AutoCloseable {
  /** Errors in the console, dialogs, and requests to another host. */
  final List<String> complaints = new CopyOnWriteArrayList<>();

  private final Playwright playwright;
  private final Browser browser;

  Chromium() {
    Needs.programs("chromium");
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    PlaywrightAssertions.setDefaultAssertionTimeout((double) Shell.PATIENCE.toMillis());
    browser =
        playwright
            .chromium()
            .launch(
                new BrowserType.LaunchOptions()
                    .setExecutablePath(Programs.find("chromium").orElseThrow())
                    .setArgs(List.of("--disable-gpu", "--disable-quic")));
  }

  /** A window with no cookies and no cache, whose reader lives in India. */
  Page window(Browser.NewContextOptions options) {
    Page page = browser.newContext(options.setTimezoneId("Asia/Kolkata")).newPage();
    page.setDefaultTimeout((double) Shell.PATIENCE.toMillis());
    page.onConsoleMessage(
        message -> {
          if (Set.of("error", "warning").contains(message.type())) {
            complaints.add(message.text());
          }
        });
    page.onPageError(complaints::add);
    page.onDialog(
        dialog -> {
          complaints.add("a dialog: " + dialog.message());
          dialog.dismiss();
        });
    page.onRequest(
        request -> {
          if (!request.url().matches("(http://127.0.0.1:|data:).*")) {
            complaints.add("a request to " + request.url());
          }
        });
    return page;
  }

  Page window() {
    return window(new Browser.NewContextOptions().setViewportSize(1280, 900));
  }

  void closeWindows() {
    browser.contexts().forEach(context -> context.close());
  }

  @Override
  public void close() {
    playwright.close();
  }
}
