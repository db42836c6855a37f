package org.gpuacct.server;

import java.util.HashMap;
import java.util.Map;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.server.mail.MessageSender;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;
import org.gpuacct.server.store.MessageTable;

/** Tells the admin when the database's disk is running out, and when it is full. */
final class DiskMonitor {
  private static final long TURN_MS = 1_000;
  private static final long AGAIN_MS = 86_400_000;

  /** Of a large disk, a tenth lasts for months. */
  private static final long AMPLE_BYTES = 20L << 30;

  /** Below this, the write-ahead log could take what is left. */
  private static final long TIGHT_BYTES = 256 << 20;

  private final Database database;
  private final Map<MessageTable.Channel, MessageSender> carriers;
  private final Clocks clocks;
  private final Map<String, Long> toldMs = new HashMap<>();

  DiskMonitor(Database database, Map<MessageTable.Channel, MessageSender> carriers, Clocks clocks) {
    this.database = database;
    this.carriers = carriers;
    this.clocks = clocks;
  }

  long turn() {
    Engine.DiskSpace room = database.engine().room();
    if (room != null && room.freeBytes() < TIGHT_BYTES) {
      database.makeRoom();
    }
    if (database.isFull()) {
      sendUnstoredOnce(
          new AdminNotice(
              "The server's disk is full",
              "Make room on the disk now. The server says that " + database.fullDisk() + "."));
    } else if (room != null && room.freeBytes() < Math.min(AMPLE_BYTES, room.totalBytes() / 10)) {
      tell(
          new AdminNotice(
              "The server's disk is nearly full",
              "Make room on "
                  + database.engine().disk()
                  + ", or set server.keep_samples. Only "
                  + Units.bytes(room.freeBytes())
                  + " of "
                  + Units.bytes(room.totalBytes())
                  + " are free. Once it is full, nothing is stored."));
    }
    return TURN_MS;
  }

  private void tell(AdminNotice notice) {
    if (isNews(notice)) {
      database.write(tables -> tables.messages().add(notice, clocks.wallMs()));
    }
  }

  /** A message normally waits in the database, which could not even note that it has been sent. */
  private void sendUnstoredOnce(AdminNotice notice) {
    if (isNews(notice)) {
      carriers.forEach((channel, sender) -> sendUnstored(notice, channel, sender));
    }
  }

  private boolean isNews(AdminNotice notice) {
    long nowMs = clocks.monotonicMs();
    Long beforeMs = toldMs.get(notice.subject());
    if (beforeMs != null && nowMs - beforeMs < AGAIN_MS) {
      return false;
    }
    toldMs.put(notice.subject(), nowMs);
    Log.say(notice.subject() + ": " + notice.text());
    return true;
  }

  private void sendUnstored(
      AdminNotice notice, MessageTable.Channel channel, MessageSender sender) {
    try {
      if (sender.isEnabled()) {
        sender.send(
            new MessageTable.Delivery(
                0, MessageTable.Message.of(notice), clocks.wallMs(), channel, null, 0, null, null));
      }
    } catch (Failure e) {
      Log.say("the admin could not be told of that: " + Failure.reason(e));
    }
  }
}
