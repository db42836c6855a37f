package org.gpuacct.server.store;

import java.util.List;
import java.util.Optional;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Attempt;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.mapper.Nested;
import org.jspecify.annotations.Nullable;

/** The messages to people, and how far each has got on each channel. */
public final class MessageTable {
  private static final long NOTICE_REPEAT_MS = 3_600_000;

  /** A way to send. */
  public enum Channel {
    MAIL,
    WEBHOOK,
    /** The steward passes a warning on to its job. It counts only where no user is named. */
    SCHEDULER
  }

  /**
   * What to tell whom.
   *
   * @param topic what a later message would repeat
   * @param userName null for the admins
   */
  public record Message(
      String topic, String event, @Nullable String userName, String subject, String text) {
    public static Message of(AdminNotice notice) {
      return new Message(
          "notice " + notice.subject(), "notice", null, notice.subject(), notice.text());
    }
  }

  /** A message that has not arrived on one channel. */
  public record Delivery(
      long id,
      @Nested Message message,
      long addedMs,
      Channel channel,
      @Nullable Long dueMs,
      int tries,
      @Nullable String error,
      @Nullable String attachment) {}

  private static final String UNSENT =
      "SELECT * FROM deliveries JOIN messages ON id = message_id WHERE NOT is_sent AND ";

  private final Handle handle;

  MessageTable(Handle handle) {
    this.handle = handle;
  }

  /** Returns its id. A channel that is switched off drops its own delivery. */
  public long add(Message message, long nowMs) {
    long id =
        handle
            .select(
                "INSERT INTO messages (topic, event, user_name, subject, text, added_ms) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                message.topic(),
                message.event(),
                message.userName(),
                message.subject(),
                message.text(),
                nowMs)
            .mapTo(Long.class)
            .one();
    boolean hasAddress = message.userName() == null || Attempt.isNamed(message.userName());
    for (Channel channel :
        hasAddress ? List.of(Channel.MAIL, Channel.WEBHOOK) : List.of(Channel.WEBHOOK)) {
      handle.execute(
          "INSERT INTO deliveries (message_id, channel, due_ms) VALUES (?, ?, 0)", id, channel);
    }
    return id;
  }

  /** Returns false if one with this subject waits, or is recent. */
  public boolean add(AdminNotice notice, long nowMs) {
    Message message = Message.of(notice);
    String topic = message.topic();
    boolean isNew =
        latest(topic, nowMs - NOTICE_REPEAT_MS).isEmpty()
            && handle
                .select(UNSENT + "topic = ? AND due_ms IS NOT NULL", topic)
                .mapTo(Delivery.class)
                .findFirst()
                .isEmpty();
    if (isNew) {
      add(message, nowMs);
    }
    return isNew;
  }

  public Optional<Long> latest(String topic, long sinceMs) {
    return handle
        .select("SELECT max(id) FROM messages WHERE topic = ? AND added_ms > ?", topic, sinceMs)
        .mapTo(Long.class)
        .findOne();
  }

  public boolean isSent(long id, Channel channel) {
    return handle
        .select("SELECT is_sent FROM deliveries WHERE message_id = ? AND channel = ?", id, channel)
        .mapTo(Boolean.class)
        .findOne()
        .orElse(false);
  }

  public Optional<Delivery> due(Channel channel, long nowMs) {
    return handle
        .select(UNSENT + "channel = ? AND due_ms <= ? ORDER BY due_ms, id LIMIT 1", channel, nowMs)
        .mapTo(Delivery.class)
        .findOne();
  }

  public List<Delivery> failed(long sinceMs, int limit) {
    return handle
        .select(UNSENT + "tries > 0 AND added_ms > ? ORDER BY id DESC LIMIT ?", sinceMs, limit)
        .mapTo(Delivery.class)
        .list();
  }

  public void setSent(Delivery delivery) {
    handle.execute(
        "UPDATE deliveries SET is_sent = TRUE, due_ms = NULL WHERE message_id = ? AND channel = ?",
        delivery.id(),
        delivery.channel());
  }

  /** Takes the warning's id in the policy's log. */
  public void setPassedOn(String cluster, long warningId) {
    handle.execute(
        "INSERT INTO deliveries (message_id, channel, is_sent) SELECT message_id, ?, TRUE FROM policy_log l JOIN attempts ON attempts.id = attempt_id WHERE l.id = ? AND cluster = ? AND message_id IS NOT NULL ON CONFLICT DO NOTHING",
        Channel.SCHEDULER,
        warningId,
        cluster);
  }

  /** With no next try, it is given up. */
  public void setFailed(Delivery delivery, String error, @Nullable Long dueMs) {
    handle.execute(
        "UPDATE deliveries SET tries = tries + 1, error = ?, due_ms = ? WHERE message_id = ? AND channel = ?",
        error,
        dueMs,
        delivery.id(),
        delivery.channel());
  }

  public void dropUnsent(Channel channel) {
    handle.execute("DELETE FROM deliveries WHERE NOT is_sent AND channel = ?", channel);
  }

  /** A page of HTML, which only a mail carries. */
  public void attach(long id, String html) {
    handle.execute("UPDATE messages SET attachment = ? WHERE id = ?", html, id);
  }
}
