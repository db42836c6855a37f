package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jdbi.v3.core.ConnectionException;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.DefaultStatementBuilder;
import org.jdbi.v3.core.statement.StatementBuilderFactory;
import org.jdbi.v3.core.statement.StatementContext;
import org.jdbi.v3.core.statement.UnableToExecuteStatementException;
import org.jspecify.annotations.Nullable;

/**
 * One connection's prepared statements, kept since SQLite takes longer to prepare one than to run
 * it. Those of ingest also go round Jdbi, which takes longer still.
 */
final class Statements extends DefaultStatementBuilder {
  private static final int MOST_KEPT = 200;

  /** Makes something of a result's row. */
  interface Mapper<T> {
    T map(ResultSet row) throws SQLException;
  }

  /** Takes a result's row. */
  interface Reader {
    void read(ResultSet row) throws SQLException;
  }

  /** Not the pool's, which closes its statements when it is given back. */
  private final Connection connection;

  private final LinkedHashMap<String, PreparedStatement> idle = new LinkedHashMap<>();

  /** With their SQL as the driver has it, which is not what Jdbi gives them back with. */
  private final IdentityHashMap<Statement, String> lent = new IdentityHashMap<>();

  private final boolean takesArrays;

  private Statements(Connection connection, boolean takesArrays) {
    this.connection = connection;
    this.takesArrays = takesArrays;
  }

  /** Gives each of a pool's connections its own, for as long as it is open. */
  static StatementBuilderFactory factory(boolean takesArrays) {
    Map<Connection, Statements> all = new ConcurrentHashMap<>();
    return pooled -> {
      try {
        Connection connection = pooled.unwrap(Connection.class);
        if (!all.containsKey(connection)) {
          for (Connection other : List.copyOf(all.keySet())) {
            if (other.isClosed()) {
              all.remove(other);
            }
          }
        }
        return all.computeIfAbsent(connection, _ -> new Statements(connection, takesArrays));
      } catch (SQLException e) {
        throw new ConnectionException(e);
      }
    };
  }

  /** After some faults, a driver has ended a statement without saying so. */
  static void discard(Handle handle, RuntimeException fault) {
    Statements kept = (Statements) handle.getStatementBuilder();
    for (Statement statement :
        Stream.concat(kept.idle.values().stream(), kept.lent.keySet().stream()).toList()) {
      try {
        statement.close();
      } catch (SQLException e) {
        fault.addSuppressed(e);
      }
    }
    kept.idle.clear();
    kept.lent.clear();
  }

  /** The SQL must be the same for every engine. */
  static int execute(Handle handle, String sql, @Nullable Object... values) {
    Statements kept = (Statements) handle.getStatementBuilder();
    try {
      PreparedStatement statement = kept.bound(sql, values);
      int count = statement.executeUpdate();
      kept.keep(statement);
      return count;
    } catch (SQLException e) {
      throw new UnableToExecuteStatementException(e, null);
    }
  }

  static boolean takesArrays(Handle handle) {
    return ((Statements) handle.getStatementBuilder()).takesArrays;
  }

  static void forEach(Handle handle, Reader reader, String sql, @Nullable Object... values) {
    Statements kept = (Statements) handle.getStatementBuilder();
    try {
      PreparedStatement statement = kept.bound(sql, values);
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          reader.read(rows);
        }
      }
      kept.keep(statement);
    } catch (SQLException e) {
      throw new UnableToExecuteStatementException(e, null);
    }
  }

  static <T> List<T> list(Handle handle, Mapper<T> mapper, String sql, @Nullable Object... values) {
    List<T> all = new ArrayList<>();
    forEach(handle, row -> all.add(mapper.map(row)), sql, values);
    return all;
  }

  static <T> Optional<T> first(
      Handle handle, Mapper<T> mapper, String sql, @Nullable Object... values) {
    List<T> all = list(handle, mapper, sql, values);
    return all.isEmpty() ? Optional.empty() : Optional.of(all.getFirst());
  }

  /** The first column of the first row. */
  static Optional<Long> number(Handle handle, String sql, @Nullable Object... values) {
    return first(handle, row -> row.getLong(1), sql, values);
  }

  /** PostgreSQL would refuse a text with a zero, and with it the batch that has it, for good. */
  static String storable(String text) {
    return text.replace('\0', '\uFFFD');
  }

  @Override
  public PreparedStatement create(Connection pooled, String sql, StatementContext context)
      throws SQLException {
    return take(sql);
  }

  @Override
  public void close(Connection pooled, String sql, Statement statement) throws SQLException {
    if (statement instanceof PreparedStatement prepared && lent.containsKey(prepared)) {
      keep(prepared);
    } else {
      super.close(pooled, sql, statement);
    }
  }

  private PreparedStatement bound(String sql, @Nullable Object[] values) throws SQLException {
    PreparedStatement statement = take(sql);
    for (int i = 0; i < values.length; i++) {
      statement.setObject(i + 1, values[i] instanceof String text ? storable(text) : values[i]);
    }
    return statement;
  }

  private PreparedStatement take(String sql) throws SQLException {
    PreparedStatement kept = idle.remove(sql);
    PreparedStatement statement = kept != null ? kept : connection.prepareStatement(sql);
    lent.put(statement, sql);
    return statement;
  }

  private void keep(PreparedStatement statement) throws SQLException {
    PreparedStatement surplus = idle.put(requireNonNull(lent.remove(statement)), statement);
    if (idle.size() > MOST_KEPT) {
      surplus = idle.pollFirstEntry().getValue();
    }
    if (surplus != null) {
      surplus.close();
    }
  }
}
