package org.gpuacct.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UsageErrorsTest {
  @TempDir Path home;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      jbos                        | the nearest is jobs
      jobs --sinse 1d             | the nearest is --since
      jobs --since 03/01/2026     | is no time such as
      jobs --since 1d --until 2d  | --since must lie before
      jobs --state done           | is none of running
      jobs --limit 0              | --limit must be 1 to
      jobs --format xml           | none of table, json and csv
      waste --since 31Feb      | is no time such as
      waste --by colour           | is none of user, account
      account a --since 2999-01-01 | --since must lie in the past
      get_gpu_util -p             | one of -u, -j ID and -A
      token lst                   | the nearest is list
      token create a --personal --until yesterday | is no time in the future
      token create a --personal --until 11y | at most 10y ahead
      job                         | an ID is needed
      job 1 2                     | one argument too many
      job 1 --attempt 0           | counts from 1
      run                         | CMD
      setup lsf                   | none of slurm
      policy --user bob pause     | --user stands before 'pause'
      """)
  void aWrongCallGetsOneSentence(String line, String words) {
    InProcess result = InProcess.run(home, line);

    assertThat(result.err().lines())
        .singleElement()
        .asString()
        .startsWith("gpuacct: ")
        .contains(words, "--help")
        .doesNotContain("Exception");
    assertThat(result.out()).isEmpty();
    assertThat(result.status()).isEqualTo(2);
  }
}
