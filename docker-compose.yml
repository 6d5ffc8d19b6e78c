# One machine's Tidings. It needs three API keys in .env: see docs/deployment.md.
name: tidings

x-settings: &settings
  TIDINGS_KAFKA: kafka:19092
  TIDINGS_REDIS: redis://redis:6379/0

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates

x-tidings: &tidings
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  volumes:
    - cache:/var/cache/tidings
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }
  # Each of the three answers on port 8000 of its own container.
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=4)"]
    interval: 10s
    timeout: 5s
    start_period: 3m # the first start compiles the kernels

x-status: &status
  <<: *settings
  TIDINGS_STATUS_HOST: 0.0.0.0
  TIDINGS_STATUS_PORT: "8000"

services:
  kafka:
    <<: *service
    image: apache/kafka:4.1.2
    environment:
      CLUSTER_ID: dGlkaW5ncy1jb21wb3NlMQ
      KAFKA_HEAP_OPTS: -Xms256m -Xmx1g
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "4"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    stop_grace_period: 1m
    healthcheck:
      # The broker opens its port only once it has recovered its logs.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/19092"]
      interval: 5s
      timeout: 3s
      start_period: 2m

  redis:
    <<: *service
    image: redis:8
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    ports:
      - 127.0.0.1:6379:6379
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      start_period: 2m

  worker:
    <<: *tidings
    command: [worker]
    environment: *status

  trainer:
    <<: *tidings
    command: [trainer]
    environment: *status

  serve:
    <<: *tidings
    command: [serve]
    environment:
      <<: *settings
      TIDINGS_HOST: 0.0.0.0
      TIDINGS_PORT: "8000"
      TIDINGS_READ_KEY: ${TIDINGS_READ_KEY:?set it in .env, as docs/deployment.md shows}
      TIDINGS_WRITE_KEY: ${TIDINGS_WRITE_KEY:?set it in .env, as docs/deployment.md shows}
      TIDINGS_EDITOR_KEY: ${TIDINGS_EDITOR_KEY:-}
      TIDINGS_ADMIN_KEY: ${TIDINGS_ADMIN_KEY:?set it in .env, as docs/deployment.md shows}
      TIDINGS_PUBLIC_KEY: ${TIDINGS_PUBLIC_KEY:-}
      TIDINGS_ORIGINS: ${TIDINGS_ORIGINS:-}
      TIDINGS_SIGNING_SECRET: ${TIDINGS_SIGNING_SECRET:-}
    ports:
      - 127.0.0.1:8000:8000

volumes:
  kafka:
  redis:
  cache:
