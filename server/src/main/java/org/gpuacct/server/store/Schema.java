package org.gpuacct.server.store;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.exception.FlywayValidateException;
import org.gpuacct.model.Failure;

/** The tables' version, and the migrations that raise it. */
record Schema(Engine engine, DataSource source) {
  static final String LATEST = "latest";

  /** One that a later version has written is refused untouched. */
  void migrateTo(String version) {
    ask(version, Flyway::migrate);
  }

  /** Empty for a database with no tables yet. */
  Optional<String> version() {
    return ask(
        LATEST,
        flyway ->
            Optional.ofNullable(flyway.info().current())
                .map(last -> last.getVersion().getVersion()));
  }

  boolean knows(String version) {
    return ask(
        LATEST,
        flyway ->
            Stream.of(flyway.info().all())
                .anyMatch(
                    one ->
                        one.getState().isResolved()
                            && one.getVersion().getVersion().equals(version)));
  }

  private <T> T ask(String target, Function<Flyway, T> question) {
    try {
      return question.apply(
          Flyway.configure()
              .dataSource(source)
              .placeholders(engine.placeholders())
              .target(target)
              .ignoreMigrationPatterns(new String[0])
              .load());
    } catch (FlywayValidateException e) {
      throw new Failure(
          engine + " was written by another version of gpuacct; run that version or a newer one",
          e);
    } catch (FlywayException e) {
      throw new Failure(
          engine
              + " cannot be opened ("
              + Failure.reason(requireNonNullElse(e.getCause(), e))
              + "); restore it, or move it away to start afresh",
          e);
    }
  }
}
