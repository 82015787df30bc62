# SPDX-License-Identifier: GPL-2.0-only
# For `promtool test rules`. Each series has one sample a minute, from time 0.
rule_files: [../../../perf-scripts/fleet/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy host raises nothing
    interval: 1m
    input_series:
      - { series: 'up{instance="a"}', values: 1x90 }
      - { series: 'rdmatrace_findings_total{instance="a",severity="failed"}', values: 0x90 }
      - { series: 'rdmatrace_monitor_start_time_seconds{instance="a"}', values: 0x90 }
      - { series: 'rdmatrace_monitor_last_update_time_seconds{instance="a"}', values: 0+60x90 }
      - { series: 'rdmatrace_monitor_lost_events_total{instance="a"}', values: 7x90 }
      - { series: 'rdmatrace_monitor_history_writable{instance="a"}', values: 1x90 }
      - { series: 'rdmatrace_monitor_layer_visible{instance="a",layer="cm"}', values: 1x90 }
      - { series: 'rdmatrace_monitor_layer_visible{instance="a",layer="smbdirect"}', values: 0x90 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS[90m])', eval_time: 90m, exp_samples: [] }

  - name: a finding raises its alert for ten minutes
    interval: 1m
    input_series:
      - series: 'rdmatrace_findings_total{instance="a",cause="port-down",device="mlx5_0",severity="failed"}'
        values: 0x20 1x20
      - series: 'rdmatrace_findings_total{instance="a",cause="resent",device="mlx5_0",severity="warning"}'
        values: 0x25 3x15
      - { series: 'rdmatrace_monitor_start_time_seconds{instance="a"}', values: 0x40 }
    alert_rule_test:
      - { alertname: RdmaFailure, eval_time: 20m, exp_alerts: [] }
      - alertname: RdmaFailure
        eval_time: 28m
        exp_alerts:
          - exp_labels: { instance: a, cause: port-down, device: mlx5_0, severity: critical }
            exp_annotations:
              summary: port-down on a, device mlx5_0
              description: Run `rdmatrace why --since 15m /var/lib/rdmatrace` on that host.
      - { alertname: RdmaFailure, eval_time: 32m, exp_alerts: [] }
    promql_expr_test:
      - expr: count by (cause) (ALERTS{alertname="RdmaWarning"})
        eval_time: 28m
        exp_samples: [{ labels: '{cause="resent"}', value: 1 }]

  - name: a failure before the first scrape counts, and an old one on a new target does not
    interval: 1m
    input_series:
      - { series: 'rdmatrace_findings_total{instance="booted",severity="failed"}', values: _x30 1x5 }
      - { series: 'rdmatrace_monitor_start_time_seconds{instance="booted"}', values: _x30 1790x5 }
      - { series: 'rdmatrace_findings_total{instance="old",severity="failed"}', values: _x30 1x5 }
      - { series: 'rdmatrace_monitor_start_time_seconds{instance="old"}', values: _x30 1x5 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="RdmaFailure"})
        eval_time: 33m
        exp_samples: [{ labels: '{instance="booted"}', value: 1 }]

  - name: each fault of the monitor raises its alert
    interval: 1m
    input_series:
      - { series: 'rdmatrace_monitor_last_update_time_seconds{instance="hung"}', values: 1x70 }
      - { series: 'rdmatrace_monitor_last_update_time_seconds{instance="absent"}', values: 0+60x5 stale }
      - { series: 'up{instance="absent"}', values: 1x70 }
      - { series: 'rdmatrace_monitor_last_update_time_seconds{instance="powered-off"}', values: 0+60x5 stale }
      - { series: 'up{instance="powered-off"}', values: 1x5 0x65 }
      - { series: 'rdmatrace_monitor_lost_events_total{instance="overloaded"}', values: 0x65 9x5 }
      - { series: 'rdmatrace_monitor_history_writable{instance="full"}', values: 1x60 0x10 }
      - { series: 'rdmatrace_monitor_layer_visible{instance="unsupported",layer="qp"}', values: 0x70 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="RdmatraceDown",instance="hung"}', value: 1 }
          - { labels: '{alertname="RdmatraceDown",instance="absent"}', value: 1 }
          - { labels: '{alertname="RdmatraceLostEvents",instance="overloaded"}', value: 1 }
          - { labels: '{alertname="RdmatraceHistoryNotWritten",instance="full"}', value: 1 }
          - { labels: '{alertname="RdmatraceLayerNotTraced",instance="unsupported"}', value: 1 }
