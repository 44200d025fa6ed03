# The only TaskManager is away for ten minutes. If it dies after a checkpoint has completed but
# before the sink has committed, that transaction must outlive the outage. Here it does.
# With --set transaction_timeout=1m --runs 1000, some timings lose records, and no error says so.
scenario:
  phases:
    - name: setup
      steps:
        - {type: start, component: kafka}
        - type: start
          component: flink
          image: flink:1.20
          args: [--processingDelayMs 200]
        - {type: wait, wait_ms: 45000}
    - name: outage
      steps:
        - {type: stop, component: taskmanager}
        - {type: wait, wait_ms: 600000}
        - {type: start, component: taskmanager}
    - name: audit
      steps:
        - type: validate
          validations:
            - {type: kafka-count, topic: flink-output, expected_records: 1000}
