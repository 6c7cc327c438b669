# docker compose up                         the server
# docker compose --profile monitoring up    with Prometheus and Grafana
#
# Every port is on this machine's loopback. See docs/operations.md for letting players in.
name: voxhold

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging: { driver: local }

services:
  voxhold:
    <<: *confined
    build: { context: ., dockerfile: deploy/Dockerfile }
    image: voxhold
    read_only: true
    tmpfs: [/tmp]
    environment:
      VOXHOLD__GAME__PUBLIC_ADDRESS: ${PUBLIC_ADDRESS:-127.0.0.1}
      # Plain HTTP reaches only the containers below and the host's loopback.
      VOXHOLD__HTTP__LISTEN: 0.0.0.0:7480
      VOXHOLD__HTTP__ALLOW_PLAIN_REMOTE: "true"
    ports:
      - ${GAME_INTERFACE:-127.0.0.1}:7433:7433/udp
      - ${GAME_INTERFACE:-127.0.0.1}:7433:7433/tcp
      - 127.0.0.1:7480:7480
    volumes: [data:/data]
    stop_grace_period: 1m

  # Runs once, to make a viewer's token for Prometheus and a password for Grafana.
  secrets:
    <<: *confined
    profiles: [monitoring]
    image: voxhold
    pull_policy: never
    entrypoint: [sh, /make-secrets.sh, /secrets]
    restart: "no"
    read_only: true
    healthcheck: { disable: true }
    network_mode: service:voxhold
    depends_on:
      voxhold: { condition: service_healthy }
    volumes:
      - data:/data
      - secrets:/secrets
      - ./deploy/make-secrets.sh:/make-secrets.sh:ro

  # It has no password, so it has no published port.
  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    depends_on:
      secrets: { condition: service_completed_successfully }
    volumes:
      - prometheus:/prometheus
      - secrets:/secrets:ro
      - ./deploy/prometheus:/etc/prometheus:ro

  grafana:
    <<: *confined
    profiles: [monitoring]
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.1.0}
    depends_on:
      secrets: { condition: service_completed_successfully }
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/voxhold.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - secrets:/secrets:ro
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/voxhold.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/voxhold.yml:ro
      - ./deploy/grafana/voxhold.json:/etc/grafana/dashboards/voxhold.json:ro

volumes:
  data:
  secrets:
  prometheus:
  grafana:
