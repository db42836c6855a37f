package org.gpuacct.server.store;

import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The links, sessions and personal tokens that stand for users. */
public final class CredentialTable {
  /** What a secret is good for. */
  public enum Kind {
    LINK,
    SESSION,
    TOKEN
  }

  /** A row of {@code passes}; the migration describes the columns. */
  public record Row(
      Kind kind,
      String hash,
      String name,
      String userName,
      @Nullable String cluster,
      @Nullable String voucher,
      long createdMs,
      @Nullable Long usedMs,
      long endsMs,
      @Nullable Long uid,
      @Nullable Long ownerGoneMs) {}

  private final Handle handle;

  CredentialTable(Handle handle) {
    this.handle = handle;
  }

  public void insert(Row row) {
    handle
        .createUpdate(
            """
            INSERT INTO passes (kind, hash, name, user_name, cluster, voucher, created_ms, ends_ms, uid)
            VALUES (:kind, :hash, :name, :userName, :cluster, :voucher, :createdMs, :endsMs, :uid)
            """)
        .bindMethods(row)
        .execute();
  }

  public Optional<Row> withHash(Kind kind, String hash) {
    return handle
        .select("SELECT * FROM passes WHERE hash = ? AND kind = ?", hash, kind)
        .mapTo(Row.class)
        .findOne();
  }

  /** One user's or everyone's, the newest first. */
  public List<Row> of(Kind kind, @Nullable String user) {
    return handle
        .select(
            "SELECT * FROM passes WHERE kind = ? AND user_name = coalesce(?, user_name) ORDER BY id DESC",
            kind,
            user)
        .mapTo(Row.class)
        .list();
  }

  public void setUsed(Row row, long nowMs) {
    handle.execute("UPDATE passes SET used_ms = ? WHERE hash = ?", nowMs, row.hash());
  }

  public void setOwner(Row row, @Nullable Long uid, @Nullable Long goneMs) {
    handle.execute(
        "UPDATE passes SET uid = ?, owner_gone_ms = ? WHERE hash = ?", uid, goneMs, row.hash());
  }

  public void delete(Row row) {
    handle.execute("DELETE FROM passes WHERE hash = ?", row.hash());
  }

  public void deleteEnded(long nowMs) {
    handle.execute("DELETE FROM passes WHERE ends_ms <= ?", nowMs);
  }

  public void deleteVouchedBy(String token) {
    handle.execute("DELETE FROM passes WHERE voucher = ?", token);
  }
}
