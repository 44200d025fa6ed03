microservices:
  - name: web
    instances: 2
    operations:
      - name: get
        demand: 20ms
        dependencies:
          - {operation: db.query, timeout: 200ms, retry: {attempts: 2}, circuitBreaker: {requestVolumeThreshold: 4}, fallback: true}
      - name: buy
        demand: 30ms
        dependencies: [{operation: db.query, timeout: 1}, {operation: mail.send, async: true}]
  - {name: db, startup: 1, operations: [{name: query, demand: {distribution: exponential, mean: 40ms}, errorRate: 0.05}]}
  - {name: mail, operations: [{name: send, demand: 100ms}]}
