groups:
  - name: voxhold
    rules:
      - alert: VoxholdDown
        expr: up{job="voxhold"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The server doesn't answer, or refuses Prometheus's token.

      - alert: VoxholdRefusesEdits
        expr: voxhold_store_writable == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The disk is nearly full or has failed. `voxhold health` says which.

      - alert: VoxholdRestarting
        expr: changes(voxhold_process_start_time_seconds[15m]) >= 3
        labels: { severity: warning }
        annotations:
          summary: The server has started three times in a quarter of an hour.

      - alert: VoxholdSlowEdits
        expr: histogram_quantile(0.99, rate(voxhold_edit_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One edit in a hundred takes over 250 ms.

      - alert: VoxholdOverMemoryBudget
        expr: voxhold_resident_bytes > 1.2 * voxhold_residency_budget_bytes
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Chunks stay over their budget. Raise store.residency.

      - alert: VoxholdCheckpointsBehind
        expr: min_over_time(voxhold_journal_bytes[15m]) > 256e6
        labels: { severity: warning }
        annotations:
          summary: A world's journal stays long, so the next start will be slow.

      - alert: VoxholdServerErrors
        expr: sum by (instance) (rate(voxhold_http_requests_total{status=~"5..", route!="/readyz"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: HTTP requests keep failing. Read the log, and run `voxhold check`.
