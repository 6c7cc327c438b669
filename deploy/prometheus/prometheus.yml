global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: voxhold
    authorization:
      credentials_file: /secrets/prometheus-token
    static_configs:
      - targets: ["voxhold:7480"]
