package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/misim/misim/sim"
)

func TestACreatedWorkflowRunsInTheSimulatorAndLinksToItsReport(t *testing.T) {
	const example = "../../../../Examples/chaos-workflow/"
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	root := NewRoot()
	root.SetArgs([]string{"serve", "-a", example + "architecture.json", "-e", example + "experiment.json", "--listen", "127.0.0.1:0", "--jobs", "2"})
	printed, out := io.Pipe()
	root.SetOut(out)
	ended := make(chan error, 1)
	go func() { ended <- root.ExecuteContext(ctx); out.Close() }()
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(<-ended)
	}
	body := func(response *http.Response, err error) []byte {
		if err != nil {
			t.Error(err)
			return nil
		}
		defer response.Body.Close()
		data, _ := io.ReadAll(response.Body)
		return data
	}
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			var created struct{ Report, Summary string }
			var summary sim.Summary
			answer := body(http.Post(strings.Fields(line)[2]+"/workflows", "application/json", strings.NewReader(
				`{"namespace": "chaos-app", "stages": {"single": 1}, "targets": ["deployment/postgres"], "failures": ["restart/pod-delete#pod#critical"]}`)))
			if json.Unmarshal(answer, &created) != nil || json.Unmarshal(body(http.Get(created.Summary)), &summary) != nil {
				t.Error(string(answer))
				return
			}
			// The only database pod is deleted whenever it is back, so nothing succeeds during the stage.
			if step := summary.Steps[0]; step.Failed == 0 || step.Succeeded > 0 || !strings.Contains(string(body(http.Get(created.Report))), step.Name) {
				t.Errorf("step: %+v", step)
			}
		})
	}
	both.Wait()
	if stop(); <-ended != nil {
		t.Error("the server did not end cleanly")
	}
}
