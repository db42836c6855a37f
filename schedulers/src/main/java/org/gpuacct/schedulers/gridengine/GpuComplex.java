package org.gpuacct.schedulers.gridengine;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The consumable that counts GPUs. The hook chooses and counts it in the same way. */
record GpuComplex(String name, Per per, double defaultAmount) {
  /** What a request counts for. */
  enum Per {
    SLOT,
    HOST,
    JOB
  }

  /** Reads {@code qconf -sc}. */
  static GpuComplex parse(String output) {
    List<String[]> rows =
        output
            .lines()
            .map(line -> line.strip().split("\\s+", -1))
            .filter(row -> row.length >= 7)
            .toList();
    return Stream.concat(
            rows.stream().filter(row -> row[0].equals("gpu") || row[1].equals("gpu")),
            rows.stream().filter(row -> row[0].matches("n?gpus")))
        .findFirst()
        .map(
            row ->
                new GpuComplex(
                    row[0],
                    switch (row[5]) {
                      case "YES" -> Per.SLOT;
                      case "HOST" -> Per.HOST;
                      default -> Per.JOB;
                    },
                    amount(row[6])))
        .orElse(new GpuComplex("gpu", Per.JOB, 0));
  }

  /** For a request as its owner typed it, or null for none, on some of a job's hosts. */
  int count(@Nullable String request, int slots, int hosts, boolean withMaster) {
    int times =
        switch (per) {
          case SLOT -> slots;
          case HOST -> hosts;
          case JOB -> withMaster ? 1 : 0;
        };
    return (int)
        Math.min(1_000_000, Math.ceil((request == null ? defaultAmount : amount(request)) * times));
  }

  private static double amount(String text) {
    return text.matches("0[xX]\\p{XDigit}{1,6}")
        ? Integer.decode(text)
        : text.matches("\\d+\\.?\\d*|\\.\\d+") ? Double.parseDouble(text) : 0;
  }
}
