# For a Prometheus in the cluster. The alerts and the dashboard select by these jobs' names.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: tidings-worker
    kubernetes_sd_configs:
      - role: pod
        namespaces: &namespaces { names: [tidings] }
        selectors: [{ role: pod, label: "app.kubernetes.io/name=tidings,app.kubernetes.io/component=worker" }]
    relabel_configs: &labels
      - { source_labels: [__meta_kubernetes_pod_phase], regex: Running, action: keep }
      - { source_labels: [__meta_kubernetes_namespace], target_label: namespace }
      - { source_labels: [__meta_kubernetes_pod_name], target_label: instance }

  - job_name: tidings-trainer
    kubernetes_sd_configs:
      - role: pod
        namespaces: *namespaces
        selectors: [{ role: pod, label: "app.kubernetes.io/name=tidings,app.kubernetes.io/component=trainer" }]
    relabel_configs: *labels

  - job_name: tidings-serve
    authorization:
      credentials_file: /etc/prometheus/secrets/tidings-keys/TIDINGS_READ_KEY
    kubernetes_sd_configs:
      - role: pod
        namespaces: *namespaces
        selectors: [{ role: pod, label: "app.kubernetes.io/name=tidings,app.kubernetes.io/component=serve" }]
    relabel_configs: *labels
