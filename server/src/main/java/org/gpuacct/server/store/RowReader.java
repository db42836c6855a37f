package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads a wide row from left to right, which is several times as fast as Jdbi's mappers. */
final class RowReader {
  private final ResultSet row;
  private int read;

  RowReader(ResultSet row) {
    this.row = row;
  }

  long number() throws SQLException {
    return row.getLong(++read);
  }

  @Nullable Long optionalNumber() throws SQLException {
    long value = number();
    return value == 0 && row.wasNull() ? null : value;
  }

  int count() throws SQLException {
    return row.getInt(++read);
  }

  @Nullable Integer optionalCount() throws SQLException {
    int value = count();
    return value == 0 && row.wasNull() ? null : value;
  }

  double fraction() throws SQLException {
    return row.getDouble(++read);
  }

  boolean flag() throws SQLException {
    return row.getBoolean(++read);
  }

  String text() throws SQLException {
    return row.getString(++read);
  }

  @Nullable String optionalText() throws SQLException {
    return row.getString(++read);
  }

  byte @Nullable [] optionalBytes() throws SQLException {
    return row.getBytes(++read);
  }
}
