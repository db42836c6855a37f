package org.gpuacct.server.store;

import java.util.List;
import org.gpuacct.core.Notice;
import org.jdbi.v3.core.Handle;

/** The mails to the admin: those that wait, and those that have been sent. */
public final class MailTable {
  private static final long REPEAT_AFTER_MS = 3_600_000;

  /** A row of {@code mails}. */
  public record Row(long id, String subject, String text) {}

  private final Handle handle;

  MailTable(Handle handle) {
    this.handle = handle;
  }

  /** Returns false if one with this subject waits, or is recent. */
  public boolean add(Notice notice, long nowMs) {
    return handle.execute(
            "INSERT INTO mails (subject, text, added_ms) SELECT ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM mails WHERE subject = ? AND (sent_ms IS NULL OR added_ms > ?))",
            notice.subject(),
            notice.text(),
            nowMs,
            notice.subject(),
            nowMs - REPEAT_AFTER_MS)
        > 0;
  }

  public List<Row> waiting() {
    return handle
        .select("SELECT id, subject, text FROM mails WHERE sent_ms IS NULL ORDER BY id")
        .mapTo(Row.class)
        .list();
  }

  public void setSent(long id, long nowMs) {
    handle.execute("UPDATE mails SET sent_ms = ? WHERE id = ?", nowMs, id);
  }
}
