# Critical means that readers get stale lists or none.
groups:
  - name: tidings
    rules:
      - alert: TidingsNoWorkerReady
        expr: |
          max by (namespace) (tidings_ready{job="tidings-worker"} or 0 * up{job="tidings-worker"}) == 0
          or absent(up{job="tidings-worker"})
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No worker is processing events.
          description: A worker's log says what it waits for, and `tidings doctor` checks Kafka and Redis.

      - alert: TidingsNoServerReady
        expr: |
          max by (namespace) (tidings_http_ready{job="tidings-serve"} or 0 * up{job="tidings-serve"}) == 0
          or absent(up{job="tidings-serve"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No server can answer with a list.
          description: The servers are down, Redis is out of reach or being rebuilt, or Prometheus lacks the read key.

      - alert: TidingsNoTrainerReady
        expr: |
          max by (namespace) (tidings_ready{job="tidings-trainer"} or 0 * up{job="tidings-trainer"}) == 0
          or absent(up{job="tidings-trainer"})
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: No trainer is running, so the model will age.
          description: Start `tidings trainer`, or see its log.

      - alert: TidingsProcessNotReady
        expr: |
          up{job=~"tidings-worker|tidings-serve"} == 0
          or tidings_ready{job="tidings-worker"} == 0
          or tidings_http_ready{job="tidings-serve"} == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is down or not ready."
          description: See its log.

      - alert: TidingsWorkerUnsettled
        expr: increase(tidings_recoveries_total{job="tidings-worker"}[10m]) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps losing its place."
          description: Look for a worker that restarts, or an unsteady connection to Kafka or Redis.

      - alert: TidingsLagRising
        expr: |
          tidings_lag_records{job="tidings-worker"} > 10000
          and deriv(tidings_lag_records{job="tidings-worker"}[10m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is falling behind."
          description: Add workers, and partitions if each worker has only one.

      - alert: TidingsListsLate
        expr: |
          histogram_quantile(0.5, sum by (namespace, le) (rate(tidings_delay_seconds_bucket{job="tidings-worker"}[5m]))) > 30
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: Most batches are applied over 30 seconds after they were sent.
          description: Unless this is a rebuild, see the workers' logs or add workers.

      - alert: TidingsNoInteractions
        expr: sum by (namespace) (increase(tidings_events_total{job="tidings-worker",type="interaction"}[1h])) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No interaction has been counted for an hour.
          description: Check the producers. On a site that is quiet at night, lengthen this rule's hour.

      - alert: TidingsDeadLetters
        expr: |
          sum by (namespace) (rate(tidings_dead_letters_total{job="tidings-worker"}[10m])) > 0.01 * (
            sum by (namespace) (rate(tidings_events_total{job="tidings-worker"}[10m]))
            or 0 * sum by (namespace) (up{job="tidings-worker"})
          )
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: More than one record in a hundred is refused.
          description: The console shows the dead letters and their causes.

      - alert: TidingsRecordsLost
        expr: |
          max by (namespace) (tidings_lost_records{job="tidings-worker"})
          > max by (namespace) (tidings_lost_records{job="tidings-worker"} offset 1h)
        labels: { severity: warning }
        annotations:
          summary: Kafka dropped records before Redis had them.
          description: Send them again from your own logs, and raise the topics' retention.ms.

      - alert: TidingsServerErrors
        expr: |
          sum by (namespace) (rate(tidings_http_requests_total{job="tidings-serve",status=~"5.."}[5m]))
          > 0.05 * sum by (namespace) (rate(tidings_http_requests_total{job="tidings-serve"}[5m]))
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: More than one request in twenty fails.
          description: A 503 means that Kafka or Redis is slow or out of reach. The servers' logs say which.

      - alert: TidingsTrainingFails
        expr: sum by (namespace) (increase(tidings_trainings_total{job="tidings-trainer",outcome="failed"}[12h])) > 1.5
        labels: { severity: warning }
        annotations:
          summary: Training has failed more than once in twelve hours.
          description: "`tidings models list` gives the reasons."

      - alert: TidingsModelOld
        expr: max by (namespace) (tidings_model_age_seconds{job="tidings-worker"}) > 14 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The serving model is over two weeks old.
          description: "`tidings models list` says why newer ones were declined."
