package org.gpuacct.cli.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.gpuacct.core.report.Finding;

/** Every key of gpuacct.toml. */
final class Keys {
  static final ConfigFile.Schema SCHEMA =
      new ConfigFile.Schema(all(), Set.of("manager", "policy", "exempt", "gpu_type"));

  private Keys() {}

  private static List<String> all() {
    List<String> keys = new ArrayList<>();
    add(keys, "agent", "interval node spool_limit_mb token_file dcgm_exporter");
    add(keys, "server", "listen socket final_after url pin certificate key database keep_samples");
    add(keys, "server", "cassandra");
    add(keys, "web", "url proxies user_header proxy_secret_file open_metrics");
    add(keys, "write_back", "enabled field");
    add(
        keys,
        "mail",
        "enabled smtp starttls implicit_tls user password_file sendmail from admin domain");
    add(keys, "webhook", "url url_file");
    add(keys, "notify", "job_end digest warning_text action_text job_end_text digest_text");
    add(keys, "access", "admins support munge");
    add(keys, "manager", "who accounts cluster");
    add(keys, "energy", "price_per_kwh currency co2_grams_per_kwh");
    add(keys, "policy", "name window from below_pct idle_gpus grace warn action if_not_rerunnable");
    add(keys, "policy", "owner_may_release enforce text cluster partition qos account");
    add(keys, "policy", "min_gpus max_gpus interactive stop_unrequested");
    add(keys, "enforcement", "max_actions_per_hour max_snooze");
    add(keys, "exempt", "cluster user account partition job memory_above_pct reason until");
    add(keys, "advice", "min_duration min_measured_pct idle_edge starved_below_pct low_below_pct");
    add(keys, "advice", "lag_points smaller_below_pct memory_above_pct throttled_above_pct");
    add(keys, "advice", "stall stall_power_pct sm_below_pct");
    add(keys, "gpu_type", "name memory_gib request cluster");
    for (Finding.Kind kind : Finding.Kind.values()) {
      add(keys, "advice.links", kind.word());
    }
    return keys;
  }

  private static void add(List<String> keys, String section, String names) {
    for (String name : names.split(" ", -1)) {
      keys.add(section + "." + name);
    }
  }
}
