# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy server raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="voxhold"}', values: 1x30 }
      - { series: voxhold_store_writable, values: 1x30 }
      - { series: voxhold_process_start_time_seconds, values: 5x20 9x9 }
      - { series: 'voxhold_edit_seconds_bucket{le="0.002"}', values: 0+100x30 }
      - { series: 'voxhold_edit_seconds_bucket{le="+Inf"}', values: 0+100x30 }
      - { series: voxhold_resident_bytes, values: 100x30 }
      - { series: voxhold_residency_budget_bytes, values: 100x30 }
      - { series: voxhold_journal_bytes, values: 1x20 900000000 1x8 }
      - { series: 'voxhold_http_requests_total{status="404"}', values: 0+9x30 }
    promql_expr_test:
      - { expr: "count_over_time(ALERTS[30m])", eval_time: 30m, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="voxhold"}', values: 0+0x30 }
      - { series: voxhold_store_writable, values: 0+0x30 }
      - { series: voxhold_process_start_time_seconds, values: 0+60x30 }
      - { series: 'voxhold_edit_seconds_bucket{le="0.512"}', values: 0+90x30 }
      - { series: 'voxhold_edit_seconds_bucket{le="+Inf"}', values: 0+100x30 }
      - { series: voxhold_resident_bytes, values: 130x30 }
      - { series: voxhold_residency_budget_bytes, values: 100x30 }
      - { series: voxhold_journal_bytes, values: 900000000x30 }
      - { series: 'voxhold_http_requests_total{status="500"}', values: 0+9x30 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: "{}", value: 7 }]
