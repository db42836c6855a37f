package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.gpuacct.protocol.client.Token;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The hosts' tokens. A rotation adds a row under the same name. */
public final class TokenTable {
  /** A row of {@code tokens}. */
  public record Row(
      long id,
      String name,
      Token.Role role,
      String cluster,
      @Nullable String nodes,
      long createdMs,
      @Nullable Long usedMs,
      @Nullable Long endsMs,
      boolean isRevoked) {
    public Row usedAt(long ms) {
      return new Row(id, name, role, cluster, nodes, createdMs, ms, endsMs, isRevoked);
    }
  }

  private static final String SELECT =
      "SELECT id, name, role, cluster, nodes, created_ms, used_ms, ends_ms, is_revoked FROM tokens ";

  private static final BulkStatement<Row> SET_USED =
      new Columns<Row>().number("used_ms", Row::usedMs).update("tokens", Row::id);

  private final Handle handle;

  TokenTable(Handle handle) {
    this.handle = handle;
  }

  public void insert(
      String name,
      Token.Role role,
      String cluster,
      @Nullable String nodes,
      String hash,
      long nowMs) {
    handle.execute(
        "INSERT INTO tokens (name, role, cluster, nodes, hash, created_ms) VALUES (?, ?, ?, ?, ?, ?)",
        name,
        role,
        cluster,
        nodes,
        hash,
        nowMs);
  }

  public Optional<Row> withHash(String hash) {
    return Statements.first(handle, TokenTable::row, SELECT + "WHERE hash = ?", hash);
  }

  /** The one of this name that has been neither replaced nor revoked. */
  public Optional<Row> active(String name) {
    return Statements.first(
        handle, TokenTable::row, SELECT + "WHERE name = ? AND ends_ms IS NULL", name);
  }

  public List<Row> all() {
    return Statements.list(handle, TokenTable::row, SELECT + "ORDER BY name, id DESC");
  }

  public void setUsed(List<Row> tokens) {
    SET_USED.run(handle, tokens);
  }

  /** It grows with each rotation and each revocation. */
  public long endedCount() {
    return Statements.number(handle, "SELECT count(ends_ms) FROM tokens").orElseThrow();
  }

  /** Ends all of this name that would last longer. */
  public void end(String name, long endsMs, boolean isRevoked) {
    handle.execute(
        "UPDATE tokens SET ends_ms = ?, is_revoked = ? WHERE name = ? AND (ends_ms IS NULL OR ends_ms > ?)",
        endsMs,
        isRevoked,
        name,
        endsMs);
  }

  private static Row row(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new Row(
        next.number(),
        next.text(),
        Token.Role.valueOf(next.text()),
        next.text(),
        next.optionalText(),
        next.number(),
        next.optionalNumber(),
        next.optionalNumber(),
        next.flag());
  }
}
