package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** A real Prometheus with gpuacct's alert rules, which ends with its shell. */
record PrometheusServer(Shell shell, int port) {
  static PrometheusServer scraping(Shell shell, Path folder, String target, String token)
      throws IOException {
    Needs.programs("prometheus");
    Shell.write(
        folder.resolve("prometheus.yml"),
        """
   global: {scrape_interval: 5s, evaluation_interval: 1s}
   rule_files: [%s]
   scrape_configs:
     - job_name: gpuacct
       authorization: {credentials: %s}
       static_configs: [{targets: ["%s"]}]
   """
            .formatted(Needs.CHECKOUT.resolve("monitoring/alerts.yml"), token, target));
    int port = Shell.freePort();
    Shell.Running running =
        shell.start(
            List.of(
                "prometheus",
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=tsdb",
                "--web.listen-address=127.0.0.1:" + port));
    Shell.eventually(() -> assertThat(running.err()).contains("ready to receive"));
    return new PrometheusServer(shell, port);
  }

  JsonNode ask(String query) {
    return shell
        .start(
            List.of(
                "curl",
                "-sf",
                "--data-urlencode",
                "query=" + query,
                "http://127.0.0.1:" + port + "/api/v1/query"))
        .finish()
        .json()
        .at("/data/result");
  }
}
