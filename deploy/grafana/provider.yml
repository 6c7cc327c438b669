apiVersion: 1
providers:
  - name: Voxhold
    type: file
    options:
      path: /etc/grafana/dashboards
