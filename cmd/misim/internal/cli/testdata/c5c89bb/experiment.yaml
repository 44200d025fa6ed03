simulation_meta_data: {experiment_name: shop, duration: 30, seed: 1, datapoints: 10}
request_generators: [{operation: web.get, rps: 6, arrivals: poisson}, {operation: web.buy, rps: 2}]
faults: [{kind: kill, microservice: db, time: 5, duration: 4}]
objectives: [{metric: availability, min: 0.5}, {metric: p99, max: 2}, {metric: recovery, max: 30}]
