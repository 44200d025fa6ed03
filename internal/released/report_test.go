package released_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim"
)

// Write the page of a run.
func Example_report() {
	m, err := model.Load("../../Examples/retry-storm/architecture.json", "../../Examples/retry-storm/experiment.json")
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), m.Architecture, m.Experiment, sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var page strings.Builder
	if err := report.HTML(&page, result); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(page.String(), "The system did not recover"))
	// Output: true
}
