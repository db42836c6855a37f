package org.gpuacct.cli.screen;

import java.util.List;
import org.gpuacct.cli.view.Canvas;

/** One view on the screen. One thread fetches, and another draws and takes keys. */
public interface Page {
  /** What a key means. */
  enum Key {
    UP,
    DOWN,
    PAGE_UP,
    PAGE_DOWN,
    FIRST,
    LAST,
    OPEN,
    BACK,
    SORT,
    REVERSE,
    NODES,
    QUIT,
    OTHER
  }

  /**
   * What is to be shown.
   *
   * @param head lines that stay while the body scrolls
   * @param focusLines how many of the body's lines, from {@code focusAt} on, are selected; if none,
   *     the arrows scroll
   */
  record Frame(List<String> head, List<String> body, int focusAt, int focusLines, String keys) {}

  void fetch(Canvas canvas, int rows);

  Frame draw(Canvas canvas, int rows);

  /** Returns the page to show next. */
  Page press(Key key);
}
