# SPDX-License-Identifier: GPL-2.0-only
# Prometheus alert rules for the metrics of `rdmatrace monitor`.
groups:
  - name: rdmatrace
    rules:
      # increase() misses what a new monitor counted before its first scrape.
      - record: rdmatrace:findings:recent
        expr: >
          increase(rdmatrace_findings_total[10m]) > 0
          or (rdmatrace_findings_total > 0
            and on (job, instance) time() - rdmatrace_monitor_start_time_seconds < 600)

      - alert: RdmaFailure
        expr: rdmatrace:findings:recent{severity="failed"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.cause }} on {{ $labels.instance }}, device {{ $labels.device }}"
          description: Run `rdmatrace why --since 15m /var/lib/rdmatrace` on that host.

      - alert: RdmaWarning
        expr: rdmatrace:findings:recent{severity!="failed"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cause }} on {{ $labels.instance }}, device {{ $labels.device }}"
          description: Run `rdmatrace why --since 15m /var/lib/rdmatrace` on that host.

      - alert: RdmatraceDown
        expr: >
          time() - rdmatrace_monitor_last_update_time_seconds > 60
          or (last_over_time(rdmatrace_monitor_last_update_time_seconds[1d])
            unless rdmatrace_monitor_last_update_time_seconds)
            and on (job, instance) up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The monitor on {{ $labels.instance }} has stopped
          description: RDMA failures go unnoticed. See `systemctl status rdmatrace`.

      - alert: RdmatraceLostEvents
        expr: increase(rdmatrace_monitor_lost_events_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The monitor on {{ $labels.instance }} lost events
          description: A failure may be missing. Give it a larger --buffer in /etc/default/rdmatrace.

      - alert: RdmatraceHistoryNotWritten
        expr: rdmatrace_monitor_history_writable == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The monitor on {{ $labels.instance }} cannot write its history
          description: Failures are counted, but cannot be explained later. See `df /var/lib/rdmatrace`.

      - alert: RdmatraceLayerNotTraced
        expr: rdmatrace_monitor_layer_visible{layer=~"cm|qp"} == 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: The monitor on {{ $labels.instance }} cannot see the {{ $labels.layer }} layer
          description: Its module is not loaded, or the kernel lacks its events. See `journalctl -u rdmatrace`.
