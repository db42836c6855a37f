# Prometheus rules for gpuacct. Name this file under rule_files; docs/admin/monitoring.md has the rest.
groups:
  - name: gpuacct
    rules:
      - alert: GpuacctAgentSilent
        expr: gpuacct_agent_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent of {{ $labels.node }} is silent. Its jobs are unmeasured until it is back."

      - alert: GpuacctGpuSick
        expr: gpuacct_gpu_state{state="sick"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.node }} gives no readings. Run gpuacct doctor there."

      - alert: GpuacctSpoolFilling
        expr: gpuacct_agent_spool_bytes / gpuacct_agent_spool_limit_bytes > 0.5
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The spool of {{ $labels.node }} is {{ $value | humanizePercentage }} full. A full one drops its oldest samples."

      - alert: GpuacctStewardSilent
        expr: gpuacct_steward_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No steward is heard from {{ $labels.cluster }}. Jobs get no names, and no rule is carried out."

      - alert: GpuacctServerSilent
        expr: absent(gpuacct_database_bytes)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The gpuacct server gives no metrics. Every node's spool fills meanwhile."
