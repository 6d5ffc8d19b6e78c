# For `promtool test rules`. Each case lists every alert that fires.
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - name: a healthy site, whose losses are old
    interval: 1m
    input_series:
      - { series: 'up{job="tidings-worker"}', values: 1x90 }
      - { series: 'up{job="tidings-serve"}', values: 1x90 }
      - { series: 'up{job="tidings-trainer"}', values: 1x90 }
      - { series: 'tidings_ready{job="tidings-worker"}', values: 1x88 0 0 }
      - { series: 'tidings_ready{job="tidings-trainer"}', values: 1x90 }
      - { series: 'tidings_http_ready{job="tidings-serve"}', values: 1x90 }
      - { series: 'tidings_events_total{job="tidings-worker",type="interaction"}', values: 0+1000x90 }
      - { series: 'tidings_dead_letters_total{job="tidings-worker"}', values: 0+1x90 }
      - { series: 'tidings_lag_records{job="tidings-worker"}', values: 900000-1000x90 }
      - { series: 'tidings_lost_records{job="tidings-worker"}', values: 7x90 }
      - { series: 'tidings_model_age_seconds{job="tidings-worker"}', values: 0+60x90 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 90m, exp_samples: [] }

  - name: a worker that waits, a server that is down, and no trainer
    interval: 1m
    input_series:
      - { series: 'up{job="tidings-worker"}', values: 1x40 }
      - { series: 'tidings_ready{job="tidings-worker"}', values: 0x40 }
      - { series: 'up{job="tidings-serve"}', values: 0x40 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="TidingsNoWorkerReady"}', value: 1 }
          - { labels: '{alertname="TidingsNoServerReady"}', value: 1 }
          - { labels: '{alertname="TidingsNoTrainerReady"}', value: 1 }
          - { labels: '{alertname="TidingsProcessNotReady"}', value: 2 }

  - name: every process is ready, and all else is wrong
    interval: 1m
    input_series:
      - { series: 'up{job="tidings-worker"}', values: 1x90 }
      - { series: 'up{job="tidings-serve"}', values: 1x90 }
      - { series: 'up{job="tidings-trainer"}', values: 1x90 }
      - { series: 'tidings_ready{job="tidings-worker"}', values: 1x90 }
      - { series: 'tidings_ready{job="tidings-trainer"}', values: 1x90 }
      - { series: 'tidings_http_ready{job="tidings-serve"}', values: 1x90 }
      - { series: 'tidings_events_total{job="tidings-worker",type="interaction"}', values: 5x90 }
      - { series: 'tidings_dead_letters_total{job="tidings-worker"}', values: 0+1x90 }
      - { series: 'tidings_recoveries_total{job="tidings-worker"}', values: 0+2x90 }
      - { series: 'tidings_lag_records{job="tidings-worker"}', values: 0+1000x90 }
      - { series: 'tidings_lost_records{job="tidings-worker"}', values: 0x60 7x30 }
      - { series: 'tidings_model_age_seconds{job="tidings-worker"}', values: 2000000x90 }
      - { series: 'tidings_delay_seconds_bucket{job="tidings-worker",le="30.0"}', values: 0x90 }
      - { series: 'tidings_delay_seconds_bucket{job="tidings-worker",le="300.0"}', values: 0+9x90 }
      - { series: 'tidings_delay_seconds_bucket{job="tidings-worker",le="+Inf"}', values: 0+9x90 }
      - { series: 'tidings_http_requests_total{job="tidings-serve",status="200"}', values: 0+90x90 }
      - { series: 'tidings_http_requests_total{job="tidings-serve",status="503"}', values: 0+10x90 }
      - { series: 'tidings_trainings_total{job="tidings-trainer",outcome="failed"}', values: 0x30 1x30 2x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 90m
        exp_samples:
          - { labels: '{alertname="TidingsWorkerUnsettled"}', value: 1 }
          - { labels: '{alertname="TidingsLagRising"}', value: 1 }
          - { labels: '{alertname="TidingsListsLate"}', value: 1 }
          - { labels: '{alertname="TidingsNoInteractions"}', value: 1 }
          - { labels: '{alertname="TidingsDeadLetters"}', value: 1 }
          - { labels: '{alertname="TidingsRecordsLost"}', value: 1 }
          - { labels: '{alertname="TidingsServerErrors"}', value: 1 }
          - { labels: '{alertname="TidingsTrainingFails"}', value: 1 }
          - { labels: '{alertname="TidingsModelOld"}', value: 1 }
