rule_files: [../../../../monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'gpuacct_agent_up{node="down"}', values: 1 0x30}
      - {series: 'gpuacct_agent_up{node="rebooted"}', values: 1x17 0 0 0 1x10}
      - {series: 'gpuacct_gpu_state{node="g1", gpu="3", state="sick"}', values: 1x30}
      - {series: 'gpuacct_gpu_state{node="g1", gpu="4", state="idle"}', values: 1x30}
      - {series: 'gpuacct_agent_spool_bytes{node="down"}', values: 60x30}
      - {series: 'gpuacct_agent_spool_bytes{node="rebooted"}', values: 40x30}
      - {series: 'gpuacct_agent_spool_limit_bytes{node="down"}', values: 100x30}
      - {series: 'gpuacct_agent_spool_limit_bytes{node="rebooted"}', values: 100x30}
      - {series: 'gpuacct_steward_up{cluster="c"}', values: 0x30}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="GpuacctAgentSilent", alertstate="firing", node="down", severity="warning"}'}
          - {value: 1, labels: 'ALERTS{alertname="GpuacctGpuSick", alertstate="firing", node="g1", gpu="3", state="sick", severity="warning"}'}
          - {value: 1, labels: 'ALERTS{alertname="GpuacctSpoolFilling", alertstate="firing", node="down", severity="critical"}'}
          - {value: 1, labels: 'ALERTS{alertname="GpuacctStewardSilent", alertstate="firing", cluster="c", severity="warning"}'}
          - {value: 1, labels: 'ALERTS{alertname="GpuacctServerSilent", alertstate="firing", severity="critical"}'}
