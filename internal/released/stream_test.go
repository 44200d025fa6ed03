package released_test

import (
	"context"
	"fmt"
	"log"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/flink"
	"github.com/misim/misim/sim/stream"
)

// A sink without transactions writes some records again after a TaskManager is killed.
func Example_stream() {
	plan, err := flink.Load("../../Examples/flink/taskmanager-kill.yaml", flink.Options{
		Settings: []model.Setting{{Path: "guarantee", Value: "AT_LEAST_ONCE"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := stream.Run(context.Background(), plan, stream.Options{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Verdict, summary.Reason)
	fmt.Println(summary.Output.Missing, "missing")
	// Output:
	// fail validator.kafka.id-set.duplicate-ids
	// 0 missing
}
