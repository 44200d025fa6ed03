format: v1
kind: scenario
meta:
  name: taskmanager-kill
  description: >-
    One of two TaskManagers dies in the middle of a checkpoint interval. Exactly-once delivery
    survives it; try --set guarantee=AT_LEAST_ONCE or --set isolation=read_uncommitted.
runs: 1
health_retry_limit: 0

setup:
  kafka:
    clusters:
      events:
        image: apache/kafka:4.0.0
        brokers: 3
        topics:
          - name: orders
            partitions: 4
            replication_factor: 3
            input_source: {mode: generated, format: integer-sequence, total: 24000}
          - {name: invoices, partitions: 4, replication_factor: 3}
  flink: {image: "flink:2.2.0", taskmanagers: 2}

subject:
  connectors:
    kafka: {artifact: "maven:org.apache.flink:flink-connector-kafka:5.0.0-2.2"}

workload:
  jobs:
    - alias: billing
      jar: billing.jar
      connectors: [kafka]
      parallelism: 4
      source: {cluster: events, topic: orders}
      sink:
        cluster: events
        topic: invoices
        delivery_guarantee: EXACTLY_ONCE
        transactional_id_prefix: billing
        transaction_id_naming_strategy: INCREMENTING
      checkpointing: {interval: 5s, mode: EXACTLY_ONCE}
      program_args: [--processingDelayMs, "10"]

phases:
  - name: settle
    steps:
      - await:
          condition: {type: checkpoint-completed, job: billing, count: 3}
          timeout: 1m
          on_timeout: inconclusive
      - wait: {duration: 3s}
  - name: crash
    steps:
      - kill: {target: {kind: named, role: taskmanager, name: taskmanager-2}}
      - wait: {duration: 10s}
      - restart: {component: taskmanager, name: taskmanager-2}

terminal_validations:
  - {type: kafka.id-set, cluster: events, topic: invoices, expected: input-manifest}
  - {type: kafka.no-hanging-transactions, cluster: events, transactional_id_prefix: billing, stabilization_timeout: 30s}
