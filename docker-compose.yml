# Copy .env.example to .env first. docs/service.md has the steps from `up` to loaded data.
name: relmine

x-image: &image
  build: .
  # Reaps the processes that a killed job leaves.
  init: true
  restart: unless-stopped

x-relmine: &relmine
  <<: *image
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    NEO4J_URI: bolt://neo4j:7687
    NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in .env}
    RELMINE_API_KEY: ${RELMINE_API_KEY:?Set RELMINE_API_KEY in .env}
    # Empty, and so unset, unless .env gives the password of the cluster profile.
    RELMINE_DATABASE_URL: ${POSTGRES_PASSWORD:+postgresql://relmine@postgres/relmine}
    RELMINE_DASK_SCHEDULER: ${POSTGRES_PASSWORD:+tcp://dask-scheduler:8786}
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
  volumes:
    - state:/state
    - ${DATA_FOLDER:-./data}:/data:ro
  networks: [default, dask]
  depends_on:
    neo4j:
      condition: service_healthy
    postgres:
      condition: service_healthy
      required: false

services:
  relmine:
    <<: *relmine
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  neo4j:
    image: neo4j:2026.10-community
    restart: unless-stopped
    stop_grace_period: 60s
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in .env}
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
      # By default these report home, or announce the server on the local network.
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7687"]
      interval: 5s
      start_period: 120s

  postgres:
    profiles: [cluster]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: relmine
      # The image refuses to start without one.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - jobs:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, relmine]
      interval: 5s
      start_period: 60s

  worker:
    <<: *relmine
    profiles: [cluster]
    command: [relmine, worker]
    scale: 2

  dask-scheduler:
    <<: *image
    profiles: [cluster]
    command: [dask, scheduler, --no-dashboard]
    networks: [dask]

  dask-worker:
    <<: *image
    profiles: [cluster]
    command: [dask, worker, "tcp://dask-scheduler:8786", --no-dashboard, --nthreads, "1"]
    scale: 2
    networks: [dask]
    volumes:
      - dask:/state

networks:
  # Dask runs any code that reaches its scheduler, so it has no port and no way out.
  dask:
    internal: true

volumes:
  state:
  graph:
  jobs:
  dask:
