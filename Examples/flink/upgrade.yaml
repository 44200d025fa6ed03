# A job moves from Flink 1.18 to 1.20 by a savepoint, and then loses its newest TaskManager three times.
scenario:
  phases:
    - name: old-version
      steps:
        - {type: start, component: kafka}
        - {type: start, component: flink, image: "flink:1.18", args: [--processingDelayMs 150]}
        - {type: wait, wait_ms: 30000}
    - name: new-version
      steps:
        - {type: savepoint}
        - {type: stop, component: flink}
        - {type: start, component: flink, image: "flink:1.20", args: [--processingDelayMs 150], restore_from_savepoint: true}
    - name: crashes
      repeat: 3
      steps:
        - {type: wait, wait_ms: 35000}
        - {type: kill, component: taskmanager}
    - name: audit
      steps:
        - type: validate
          validations:
            - {type: kafka-count, topic: flink-output, expected_records: 1000}
            - {type: kafka-unique-ids, topic: flink-output, expected_records: 1000}
