package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jdbi.v3.core.mapper.RowMapper;
import org.jdbi.v3.core.mapper.reflect.ConstructorMapper;
import org.jdbi.v3.core.statement.StatementContext;

/** Jdbi matches a record to its columns at every query, which takes longer than the query. */
final class RecordMapper<T> implements RowMapper<T> {
  private final RowMapper<T> general;
  private final Map<List<String>, RowMapper<T>> byColumns = new ConcurrentHashMap<>();

  RecordMapper(Class<T> type) {
    general = ConstructorMapper.of(type);
  }

  @Override
  public T map(ResultSet row, StatementContext context) throws SQLException {
    return specialize(row, context).map(row, context);
  }

  @Override
  public RowMapper<T> specialize(ResultSet rows, StatementContext context) throws SQLException {
    List<String> columns = new ArrayList<>();
    for (int i = rows.getMetaData().getColumnCount(); i > 0; i--) {
      columns.add(rows.getMetaData().getColumnLabel(i));
    }
    RowMapper<T> mapper = byColumns.get(columns);
    if (mapper == null) {
      mapper = general.specialize(rows, context);
      byColumns.put(columns, mapper);
    }
    return mapper;
  }
}
