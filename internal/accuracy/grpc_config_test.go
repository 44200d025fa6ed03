//go:build grpc

package accuracy

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy"
	"github.com/misim/misim/sim"
)

// Every attempt fails, so nothing is left to chance, and the counts must be equal.
func TestOneServiceConfigGivesTheSameAttemptsInGRPCGoAndMisim(t *testing.T) {
	retry := func(name string, attempts int, status string) string {
		return fmt.Sprintf(`{"name": [%s], "retryPolicy": {"maxAttempts": %d, "retryableStatusCodes": [%s],
			"initialBackoff": "0.000001s", "maxBackoff": "0.000001s", "backoffMultiplier": 2}}`, name, attempts, status)
	}
	const health = `{"service": "grpc.health.v1.Health"}`
	const check = `{"service": "grpc.health.v1.Health", "method": "Check"}`
	for name, c := range map[string]struct{ methods, rest string }{
		"three attempts":       {retry("{}", 3, `"INTERNAL"`), ""},
		"nine attempts":        {retry(health, 9, "13"), ""},
		"another status":       {retry("{}", 3, `"UNAVAILABLE"`), ""},
		"another service":      {retry(`{"service": "shop.Cart"}`, 3, `"INTERNAL"`), ""},
		"the method's own":     {retry(health, 4, `"INTERNAL"`) + "," + retry(check, 2, `"INTERNAL"`), ""},
		"an entry without one": {retry("{}", 4, `"INTERNAL"`) + `, {"name": [` + check + `], "timeout": "9s"}`, ""},
		"a throttle":           {retry("{}", 4, `"INTERNAL"`), `, "retryThrottling": {"maxTokens": 50, "tokenRatio": 0.1}`},
	} {
		t.Run(name, func(t *testing.T) {
			config := `{"methodConfig": [` + c.methods + `]` + c.rest + `}`
			server := startGRPCServer(t, func() codes.Code { return codes.Internal })
			client := dialGRPC(t, config, server)
			for range callsOfAClient {
				client.call(t.Context())
			}
			simulated := attemptsUnder(t, config)
			t.Logf("attempts: grpc-go %d, misim %d", server.attempts(), simulated)
			if simulated != int64(server.attempts()) {
				t.Error("they differ")
			}
		})
	}
}

// attemptsUnder returns those that reach a server which fails them all, from a client with a service config.
func attemptsUnder(t *testing.T, serviceConfig string) int64 {
	path := filepath.Join(t.TempDir(), "service_config.json")
	must(t, os.WriteFile(path, []byte(serviceConfig), 0o666))
	deployed, err := deploy.Read([]string{"client=" + path})
	must(t, err)
	source, err := model.Read(model.Files{
		Deployed: deployed,
		Architecture: []model.File{{Path: "a.yaml", Data: []byte(`
services:
- {name: client, operations: [{name: call, demand: 1ms, dependencies: [{service: server}]}]}
- {name: server, operations: [{name: grpc.health.v1.Health/Check, demand: 1ms, errorRate: 1}]}`)}},
		Experiment: model.File{Path: "e.yaml", Data: fmt.Appendf(nil,
			"{simulation_meta_data: {duration: %d, seed: 1}, generators: [{service: client, interval: 1}]}", callsOfAClient)},
	})
	must(t, err)
	m, err := source.Resolve()
	must(t, err)
	result, err := sim.Run(t.Context(), m.Architecture, m.Experiment, sim.Options{})
	must(t, err)
	return result.Services["server"].Calls
}
