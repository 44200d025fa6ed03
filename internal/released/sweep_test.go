package released_test

import (
	"context"
	"fmt"
	"log"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/sweep"
)

// Find how many instances it takes to serve 25 requests a second that need a tenth of a second each.
func Example_sweep() {
	m := model.Model{
		Architecture: &model.Architecture{Services: []model.Service{
			{Name: "api", Capacity: 10, Operations: []model.Operation{{Name: "get", Demand: model.Fixed(1)}}},
		}},
		Experiment: &model.Experiment{
			Meta:       model.Meta{Duration: model.Seconds(60)},
			Generators: []model.Generator{{Operation: "api.get", RPS: new(25.0), Arrivals: model.Poisson}},
			Objectives: []model.Objective{{Metric: model.Mean, Max: new(model.Bound(1))}},
		},
	}
	source, err := m.Source()
	if err != nil {
		log.Fatal(err)
	}
	design := model.Sweep{Vary: []model.Axis{{Path: "api.instances", Values: []model.AxisValue{"1..4"}}}}
	results, err := sweep.Run(context.Background(), &design, source.Resolve, 0)
	if err != nil {
		log.Fatal(err)
	}
	summary, err := results.Summarize()
	if err != nil {
		log.Fatal(err)
	}
	best := summary.Points[summary.Cheapest[0]]
	fmt.Println(best.Set["api.instances"], "instances meet the objective in all", best.Runs, "runs")
	// Output: 3 instances meet the objective in all 10 runs
}
