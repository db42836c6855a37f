package org.gpuacct.app.config;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Every key of gpuacct.toml: these components, in snake case. A list is a section that may come
 * several times.
 */
record Sections(
    Agent agent,
    Server server,
    Web web,
    WriteBack writeBack,
    Mail mail,
    Webhook webhook,
    @JsonProperty("notify") Notify notices,
    Access access,
    List<Manager> manager,
    Energy energy,
    List<Policy> policy,
    Enforcement enforcement,
    List<Exempt> exempt,
    Advice advice,
    List<GpuType> gpuType,
    List<Installed> installed,
    Billing billing,
    List<Price> price,
    List<Budget> budget) {
  record Agent(
      Setting interval,
      Setting node,
      Setting spoolLimitMb,
      Setting tokenFile,
      Setting dcgmExporter) {}

  record Server(
      Setting listen,
      Setting socket,
      Setting finalAfter,
      Setting url,
      Setting pin,
      Setting certificate,
      Setting key,
      Setting database,
      Setting keepSamples,
      Setting cassandra) {}

  record Web(
      Setting url,
      Setting proxies,
      Setting userHeader,
      Setting proxySecretFile,
      Setting openMetrics) {}

  record WriteBack(Setting enabled, Setting field) {}

  record Mail(
      Setting enabled,
      Setting smtp,
      Setting starttls,
      Setting implicitTls,
      Setting user,
      Setting passwordFile,
      Setting sendmail,
      Setting from,
      Setting admin,
      Setting domain) {}

  record Webhook(Setting url, Setting urlFile) {}

  record Notify(
      Setting jobEnd,
      Setting digest,
      Setting warningText,
      Setting actionText,
      Setting jobEndText,
      Setting digestText,
      Setting monthlyReport) {}

  record Access(Setting admins, Setting support, Setting munge, Setting kubeconfigs) {}

  record Manager(Setting who, Setting accounts, Setting cluster) {}

  record Energy(Setting pricePerKwh, Setting currency, Setting co2GramsPerKwh) {}

  record Policy(
      Setting name,
      Setting window,
      Setting from,
      Setting belowPct,
      Setting idleGpus,
      Setting grace,
      Setting warn,
      Setting action,
      Setting ifNotRerunnable,
      Setting ownerMayRelease,
      Setting enforce,
      Setting text,
      Setting cluster,
      Setting partition,
      Setting qos,
      Setting account,
      Setting minGpus,
      Setting maxGpus,
      Setting interactive,
      Setting stopUnrequested,
      Setting stopServices) {}

  record Enforcement(Setting maxActionsPerHour, Setting maxSnooze) {}

  record Exempt(
      Setting cluster,
      Setting user,
      Setting account,
      Setting partition,
      Setting job,
      Setting memoryAbovePct,
      Setting reason,
      Setting until) {}

  record Advice(
      Setting minDuration,
      Setting minMeasuredPct,
      Setting idleEdge,
      Setting starvedBelowPct,
      Setting lowBelowPct,
      Setting lagPoints,
      Setting smallerBelowPct,
      Setting memoryAbovePct,
      Setting throttledAbovePct,
      Setting stall,
      Setting stallPowerPct,
      Setting smBelowPct,
      @Nullable Map<String, Setting> links) {}

  record GpuType(Setting name, Setting memoryGib, Setting request, Setting cluster) {}

  record Installed(
      Setting cluster,
      Setting gpus,
      Setting from,
      Setting until,
      Setting model,
      Setting partition) {}

  record Billing(Setting currency) {}

  record Price(
      Setting perGpuHour, Setting from, Setting cluster, Setting partition, Setting model) {}

  record Budget(
      Setting account,
      Setting cluster,
      Setting gpuHours,
      Setting amount,
      Setting per,
      Setting from,
      Setting until) {}
}
