package released_test

import (
	"context"
	"fmt"
	"log"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/hunt"
)

// Find the service that a shop cannot do without.
func Example_hunt() {
	architecture := &model.Architecture{Services: []model.Service{
		{Name: "shop", Operations: []model.Operation{{Name: "buy", Dependencies: []model.Dependency{
			{Target: model.Target{Service: "ads"}, Fallback: &model.Fallback{}},
			{Target: model.Target{Service: "db"}},
		}}}},
		{Name: "ads", Operations: []model.Operation{{Name: "show"}}},
		{Name: "db", Operations: []model.Operation{{Name: "get"}}},
	}}
	experiment := &model.Experiment{
		Meta:       model.Meta{Duration: model.Seconds(60)},
		Generators: []model.Generator{{Operation: "shop.buy", RPS: new(10.0)}},
		Objectives: []model.Objective{{Metric: model.Availability, Min: new(model.Bound(0.99))}},
	}
	options := hunt.Defaults()
	options.Kinds = []string{model.KillFault}
	summary, err := hunt.Run(context.Background(), architecture, experiment, options)
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range summary.Findings {
		fmt.Println(finding.Faults[0].Kind, finding.Faults[0].Service)
	}
	// Output: kill db
}
