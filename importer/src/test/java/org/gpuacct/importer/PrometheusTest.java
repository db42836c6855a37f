package org.gpuacct.importer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrometheusTest {
  @ParameterizedTest
  @CsvSource({
    "prometheus:9090/, http://prometheus:9090",
    "http://prometheus:9090/graph?g0.expr=up, http://prometheus:9090",
    "https://prometheus/east/api/v1/query, https://prometheus/east",
    "query:10902, http://query:10902",
    "http://query-frontend:9090/query, http://query-frontend:9090",
    "https://graph.example.org/graph, https://graph.example.org",
    "https://prometheus/query-frontend/, https://prometheus/query-frontend"
  })
  void anAddressLosesItsPageAndKeepsItsHostAndPrefix(String typed, String address) {
    try (Prometheus prometheus = new Prometheus(typed, null)) {
      assertThat(prometheus).hasToString(address);
    }
  }
}
