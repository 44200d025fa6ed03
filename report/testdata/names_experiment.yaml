simulation_meta_data: {experiment_name: </title><b>Names</b>, description: <!-- nothing here is markup, duration: 120, seed: 1}
request_generators:
  - {microservice: <script>alert(1)</script>, rps: 50, arrivals: poisson, timeout: 1}
  - {name: health, microservice: =1+1, interval: 5, probe: true}
faults:
  - {kind: kill, microservice: キャッシュ, time: 20, duration: 3}
  - {kind: kill, microservice: Почта, time: 30, duration: 25}
  - {kind: latency, microservice: payments-authorisation-gateway-for-the-european-economic-area-and-switzerland-canary-deployment-v2, time: 60, duration: 15, delay: 150ms}
  - {kind: errors, microservice: خدمة.الدفع, time: 90, duration: 10, rate: 0.5}
  - {kind: memory, microservice: <script>alert(1)</script>, time: 100, duration: 5, size: 100}
steps:
  - {name: delete-cache, fault: pod-delete, selector: app=cache, time: 20, duration: 3}
  - {name: slow-payments, fault: pod-network-latency, selector: app=payments, time: 60, duration: 15}
  - {name: fill-disk, fault: disk-fill, selector: app=db, time: 105, duration: 10, unmodelled: disks are not simulated}
objectives:
  - {metric: availability, min: 0.99}
  - {metric: p50, max: 100ms}
  - {metric: drain, max: 60}
