package released_test

import (
	"context"
	"fmt"
	"log"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
)

// Run a service that is down for five seconds of its minute.
func Example_sim() {
	source, err := model.Read(model.Files{
		Architecture: []model.File{{Data: []byte(`microservices: [{name: api, operations: [{name: get, demand: 20ms}]}]`)}},
		Experiment: model.File{Data: []byte(`
simulation_meta_data: {duration: 60}
request_generators: [{operation: api.get, rps: 10}]
faults: [{kind: kill, microservice: api, time: 30, duration: 5}]`)},
	})
	if err != nil {
		log.Fatal(err)
	}
	m, err := source.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), m.Architecture, m.Experiment, sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Total.Failed, "of", result.Total.Sent, "failed; the others took", result.Total.Latency.Mean, "s")
	// It said 50, when an instance took no time to start. Ten seconds more at 10 a second make 150.

	// Output: 150 of 600 failed; the others took 0.02 s
}
