package org.gpuacct.cli.screen;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.text.WordUtils;
import org.gpuacct.cli.view.Canvas;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Terminal;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStyle;
import org.jspecify.annotations.Nullable;

/** Shows pages until the user quits. Keys work while the server is being asked. */
public final class Screen {
  private static final long REFRESH_MS = 2_000;

  /** Resting this many times as long as an answer took spares a server that is slow. */
  private static final long REST_FACTOR = 4;

  /** Figures of this age are no longer shown as the present. */
  private static final long OUTDATED_MS = 15_000;

  private static final int FAR = 1_000_000;

  /** How the latest fetch ended. */
  private record Fetched(Page page, long atMs, @Nullable String fault) {}

  private final Worker fetcher = new Worker("refresh", this::fetch);
  private final AtomicBoolean hasNews = new AtomicBoolean(true);
  private volatile Page page;
  private final Terminal out;
  private volatile Terminal.Size size;
  private volatile Fetched fetched;
  private int offset;

  /** A first refusal is an ordinary message, before the screen is touched. */
  private Screen(Terminal out, Page first) {
    this.out = out;
    size = out.size();
    page = first;
    first.fetch(canvas(), size.rows());
    fetched = new Fetched(first, Clocks.SYSTEM.monotonicMs(), null);
  }

  public static void show(Terminal out, Page first) throws IOException {
    Screen screen = new Screen(out, first);
    try (Console console = new Console(out)) {
      screen.fetcher.start();
      screen.run(console);
    }
  }

  /** How far a key moves, where a page has so many steps. */
  static int steps(Page.Key key, int perPage) {
    return switch (key) {
      case UP -> -1;
      case DOWN -> 1;
      case PAGE_UP -> -perPage;
      case PAGE_DOWN -> perPage;
      case FIRST -> -FAR;
      case LAST -> FAR;
      default -> 0;
    };
  }

  private void run(Console console) throws IOException {
    long drawnMs = 0;
    for (Page.Key key = null; key != Page.Key.QUIT; key = console.key().orElse(null)) {
      boolean isResized = !console.size().equals(size);
      Page next = key == null ? page : page.press(key);
      if (isResized || !next.equals(page)) {
        offset = next.equals(page) ? offset : 0;
        page = next;
        size = console.size();
        fetcher.wake();
      }
      long nowMs = Clocks.SYSTEM.monotonicMs();
      if (hasNews.getAndSet(false) || isResized || key != null || nowMs - drawnMs > REFRESH_MS) {
        drawnMs = nowMs;
        console.draw(compose(key == null ? 0 : steps(key, size.rows() / 2), nowMs), size);
      }
    }
  }

  private long fetch() {
    Page asked = page;
    long startMs = Clocks.SYSTEM.monotonicMs();
    String fault = null;
    try {
      asked.fetch(canvas(), size.rows());
    } catch (RuntimeException e) {
      fault = Failure.reason(e);
    }
    long endMs = Clocks.SYSTEM.monotonicMs();
    fetched = new Fetched(asked, endMs, fault);
    hasNews.set(true);
    return Math.clamp(REST_FACTOR * (endMs - startMs), REFRESH_MS, OUTDATED_MS / 2);
  }

  private List<AttributedString> compose(int scroll, long nowMs) {
    Page.Frame frame = frame(nowMs);
    int room = Math.max(1, size.rows() - frame.head().size() - 1);
    if (frame.focusLines() == 0) {
      offset += scroll;
    } else {
      offset =
          Math.min(frame.focusAt(), Math.max(offset, frame.focusAt() + frame.focusLines() - room));
    }
    offset = Math.clamp(offset, 0, Math.max(0, frame.body().size() - room));
    List<AttributedString> lines =
        new ArrayList<>(frame.head().stream().map(AttributedString::fromAnsi).toList());
    for (int i = offset; i < offset + room; i++) {
      AttributedString line =
          AttributedString.fromAnsi(i < frame.body().size() ? frame.body().get(i) : "");
      lines.add(frame.focusLines() > 0 && i == frame.focusAt() ? bar(line.toString()) : line);
    }
    int below = frame.body().size() - offset - room;
    lines.add(bar(frame.keys() + (below > 0 ? "  (+" + below + ")" : "")));
    return lines.subList(0, Math.min(lines.size(), size.rows()));
  }

  /** Old figures must not pass for the present. */
  private Page.Frame frame(long nowMs) {
    Fetched last = fetched;
    String notice;
    if (!last.page().equals(page)) {
      notice = "Asking the server.";
    } else if (last.fault() != null) {
      notice = "No figures, trying again: " + Units.printable(last.fault());
    } else if (nowMs - last.atMs() > OUTDATED_MS) {
      notice = "The server has not answered for " + Units.span((nowMs - last.atMs()) / 1e3) + ".";
    } else {
      return page.draw(canvas(), size.rows());
    }
    return new Page.Frame(
        List.of(),
        WordUtils.wrap(notice, size.columns() - 1, "\n", true).lines().toList(),
        0,
        0,
        "q quit");
  }

  private AttributedString bar(String text) {
    int rest = size.columns() - 1 - new AttributedString(text).columnLength();
    return new AttributedString(text + " ".repeat(Math.max(0, rest)), AttributedStyle.INVERSE);
  }

  private Canvas canvas() {
    return new Canvas(size.columns(), out.hasColour(), out.hasUnicode());
  }
}
