package org.gpuacct.reports;

import java.time.Instant;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/**
 * Spares the jobs that have all that it names.
 *
 * @param id null for one in the configuration
 * @param job an id as users write it; an array's stands for its tasks
 * @param memoryAbovePct of any one of the job's GPUs, in use now
 */
public record Exemption(
    @Nullable Long id,
    @Nullable String cluster,
    @Nullable String user,
    @Nullable String account,
    @Nullable String partition,
    @Nullable String job,
    @Nullable Double memoryAbovePct,
    String reason,
    @Nullable Instant until,
    String by) {

  /** Why it would spare every job, or none of those that its author had in mind. */
  public Optional<String> fault() {
    if (user == null
        && account == null
        && partition == null
        && job == null
        && memoryAbovePct == null) {
      return Optional.of(
          "exempts nobody; name a job, a user, an account, a partition or a share of memory");
    }
    return Stream.of(user, account, partition, job)
        .flatMap(Stream::ofNullable)
        .filter(name -> name.matches("|@.*|.*([,*\\s]|_\\[).*"))
        .findFirst()
        .map(
            name ->
                "names '"
                    + name
                    + "', which is no single name; make an exemption for each, and give an array by its bare id");
  }

  public String describeJobs() {
    return Stream.of(
            part("job ", job),
            part("user ", user),
            part("account ", account),
            part("partition ", partition),
            part(
                "memory above ",
                memoryAbovePct == null ? null : Units.number(memoryAbovePct) + "%"),
            part("cluster ", cluster))
        .flatMap(Optional::stream)
        .collect(Collectors.joining(", "));
  }

  private static Optional<String> part(String label, @Nullable String value) {
    return Optional.ofNullable(value).map(label::concat);
  }
}
