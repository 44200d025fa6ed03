# Every kind of part, under names that a page, a CSV file or a terminal might mistake for something else.
zones: [a, b]
network: {latency: 1ms}
microservices:
  - name: <script>alert(1)</script>
    instances: 2
    pools: [{service: =1+1, size: 4, wait: 100ms}]
    operations:
      - name: "'\"><img src=x onerror=alert(2)>"
        demand: 2ms
        calls: sequential
        dependencies:
          - {service: キャッシュ, operation: 取得, fallback: {service: =1+1, operation: "@SUM(A1)|x"}}
          - service: payments-authorisation-gateway-for-the-european-economic-area-and-switzerland-canary-deployment-v2
            operation: pay
            timeout: 200ms
            retry: {attempts: 3, backoff: 20ms}
            circuitBreaker: {requestVolumeThreshold: 10, sleepWindow: 2}
          - {service: Почта, operation: отправить, async: true}
  - name: キャッシュ
    operations: [{name: 取得, demand: 0.2ms, cache: {hitRate: 0.9, fill: 200}}]
  - name: =1+1
    operations: [{name: "@SUM(A1)|x", demand: {distribution: exponential, mean: 25ms}}]
  - name: payments-authorisation-gateway-for-the-european-economic-area-and-switzerland-canary-deployment-v2
    instances: 2
    operations:
      - name: pay
        demand: {distribution: exponential, mean: 12ms}
        dependencies: [{service: خدمة.الدفع, operation: تحقق, probability: 0.5, timeout: 100ms, fallback: true}]
  - name: خدمة.الدفع
    operations:
      - name: تحقق
        demand: 5ms
        dependencies:
          - {service: payments-authorisation-gateway-for-the-european-economic-area-and-switzerland-canary-deployment-v2, operation: pay, probability: 0.05}
  - name: Почта
    operations: [{name: отправить, demand: 8ms}]
