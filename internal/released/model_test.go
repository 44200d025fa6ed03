package released_test

import (
	"fmt"
	"log"

	"github.com/misim/misim/model"
)

// Load a model, and see what its load asks of each service without simulating.
func Example_model() {
	m, err := model.Load("../../Examples/retry-storm/architecture.json", "../../Examples/retry-storm/experiment.json")
	if err != nil {
		log.Fatal(err)
	}
	for _, offer := range model.Offered(m.Architecture, m.Experiment) {
		fmt.Printf("%s is %.0f %% busy\n", offer.Service, 100*offer.Utilization)
	}
	// Output:
	// shop is 5 % busy
	// db is 67 % busy
}
