# The live stack. Copy .env.example to .env and fill it in; docs/deploy.md has the rest.
name: rejoinder

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging:
    options: {max-size: 10m, max-file: "3"}

# One image, which `migrations` builds: `up --build` skips the services behind a profile.
x-stream: &stream
  <<: *service
  image: ${COMPOSE_PROJECT_NAME}-stream
  pull_policy: never
  cap_drop: [ALL]

x-store: &store
  REJOINDER_DB: postgresql://rejoinder@postgres/rejoinder
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}

x-secret: &secret
  REJOINDER_SECRET: ${REJOINDER_SECRET:?Set it in .env}

x-kafka: &kafka
  REJOINDER_KAFKA: kafka:9092
  REJOINDER_KAFKA_PARTITIONS: ${REJOINDER_KAFKA_PARTITIONS:-}
  REJOINDER_KAFKA_RETENTION_HOURS: ${REJOINDER_KAFKA_RETENTION_HOURS:-}
  REJOINDER_METRICS_HOST: 0.0.0.0

x-alerts: &alerts
  REJOINDER_ALERT_THRESHOLD: ${REJOINDER_ALERT_THRESHOLD:-}
  REJOINDER_WEBHOOK_URL: ${REJOINDER_WEBHOOK_URL:-}
  REJOINDER_WEBHOOK_FORMAT: ${REJOINDER_WEBHOOK_FORMAT:-}
  REJOINDER_WEEKLY_DIGEST: ${REJOINDER_WEEKLY_DIGEST:-}
  REJOINDER_WEBHOOK_COOLDOWN_MINUTES: ${REJOINDER_WEBHOOK_COOLDOWN_MINUTES:-}
  REJOINDER_DASHBOARD_URL: ${REJOINDER_DASHBOARD_URL:-}

x-metrics-answer: &metrics-answer
  test:
    - CMD
    - python
    - -c
    - import urllib.request as r; assert b"rejoinder_services_up 1" in r.urlopen("http://127.0.0.1:9100").read()
  interval: 15s
  timeout: 10s
  start_period: 30s

services:
  kafka:
    <<: *service
    image: apache/kafka:4.1.1
    user: appuser
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # A topic made by accident would lack its partitions and retention.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      # A broker accepts connections before it is ready, so ask it for metadata.
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s

  postgres:
    <<: *service
    image: postgres:18.6-bookworm
    user: postgres
    shm_size: 256m
    environment:
      POSTGRES_USER: rejoinder
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rejoinder]
      interval: 5s
      start_period: 30s

  triton:
    <<: *service
    build: {context: ., dockerfile: inference/Dockerfile}
    cap_drop: [ALL]
    shm_size: 1g  # the Python backend passes requests through shared memory
    healthcheck:
      test:
        - CMD
        - python3
        - -c
        # Asking for the version tags a sentence.
        - from rejoinder_inference.triton.client import TritonTagger as T; T("127.0.0.1:8001").version
      interval: 20s
      timeout: 300s  # it waits its turn behind the workers
      start_period: 120s

  migrations:
    <<: *stream
    restart: "no"
    build: {context: ., dockerfile: stream/Dockerfile}
    command: [migrate]
    # Compose ignores a mistyped name in .env. This service sees them all, and refuses it.
    env_file: [{path: .env, required: false}]
    environment:
      <<: [*store, *secret]
      REJOINDER_READER_PASSWORD: ${REJOINDER_READER_PASSWORD:?Set it in .env}
      REJOINDER_FEEDBACK_PASSWORD: ${REJOINDER_FEEDBACK_PASSWORD:?Set it in .env}
    depends_on:
      postgres: {condition: service_healthy}

  ingestor:
    <<: *stream
    profiles: [live]
    command: [ingest, --metrics-port, "9100"]
    environment:
      <<: [*store, *secret, *kafka]
      REJOINDER_SUBREDDITS: ${REJOINDER_SUBREDDITS:-}
      REJOINDER_REDDIT_CLIENT_ID: ${REJOINDER_REDDIT_CLIENT_ID:-}
      REJOINDER_REDDIT_CLIENT_SECRET: ${REJOINDER_REDDIT_CLIENT_SECRET:-}
      REJOINDER_REDDIT_USERNAME: ${REJOINDER_REDDIT_USERNAME:-}
      REJOINDER_REDDIT_REQUESTS_PER_MINUTE: ${REJOINDER_REDDIT_REQUESTS_PER_MINUTE:-}
      REJOINDER_FORUM_REQUESTS_PER_MINUTE: ${REJOINDER_FORUM_REQUESTS_PER_MINUTE:-}
      REJOINDER_DISCOURSE_API_KEYS: ${REJOINDER_DISCOURSE_API_KEYS:-}
      REJOINDER_POLL_SECONDS: ${REJOINDER_POLL_SECONDS:-}
      REJOINDER_RECHECK_MINUTES: ${REJOINDER_RECHECK_MINUTES:-}
    healthcheck: *metrics-answer
    depends_on:
      kafka: {condition: service_healthy}
      migrations: {condition: service_completed_successfully}

  worker:
    <<: *stream
    command: [worker, --metrics-port, "9100"]
    environment:
      <<: [*store, *secret, *kafka, *alerts]
      REJOINDER_TRITON: triton:8001
      REJOINDER_ORPHAN_SECONDS: ${REJOINDER_ORPHAN_SECONDS:-}
      REJOINDER_BATCH_SIZE: ${REJOINDER_BATCH_SIZE:-}
      REJOINDER_BATCH_SECONDS: ${REJOINDER_BATCH_SECONDS:-}
    deploy:
      replicas: ${WORKERS:-2}
    stop_grace_period: 30s
    healthcheck: *metrics-answer
    depends_on:
      kafka: {condition: service_healthy}
      triton: {condition: service_healthy}
      migrations: {condition: service_completed_successfully}

  dashboard:
    <<: *service
    build: {context: ., dockerfile: dashboard/Dockerfile}
    cap_drop: [ALL]
    # Safe on every interface of its container, because the port is published on loopback only.
    command: [dashboard, --host, 0.0.0.0, --behind-proxy, "${DASHBOARD_NAME:-localhost}"]
    environment:
      REJOINDER_DB: postgresql://rejoinder_dashboard@postgres/rejoinder
      PGPASSWORD: ${REJOINDER_FEEDBACK_PASSWORD:?Set it in .env}
      REJOINDER_DASHBOARD_PASSWORD: ${REJOINDER_DASHBOARD_PASSWORD:-}
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8501}:8501"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8501/_stcore/health")
      interval: 10s
      start_period: 30s
    depends_on:
      migrations: {condition: service_completed_successfully}

  # One command against the stack: docker compose run --rm cli status
  cli:
    <<: *stream
    profiles: [tools]
    restart: "no"
    command: [status]
    environment:
      <<: [*store, *secret, *kafka, *alerts]

volumes:
  kafka:
  postgres:
