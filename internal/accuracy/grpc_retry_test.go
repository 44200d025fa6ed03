//go:build grpc

package accuracy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
)

// A throttle matters most while it empties, so each client is new and makes few calls, one after another.
const callsOfAClient = 100

// A retryCase is a client's settings, and the percentages of attempts that fail with each status.
type retryCase struct{ attempts, tokens, unavailable, internal int }

func TestGRPCPresetMakesAsManyAttemptsAsGRPCGo(t *testing.T) {
	slow.Skip(t)
	cases := []retryCase{
		{attempts: 9, tokens: 1000, unavailable: 100},             // five at most
		{attempts: 4, tokens: 1000, internal: 50},                 // never retried
		{attempts: 4, tokens: 100, unavailable: 30, internal: 50}, // and free of charge
	}
	for _, unavailable := range []int{5, 20, 50, 90} {
		for _, tokens := range []int{10, 100, 1000} {
			cases = append(cases, retryCase{attempts: 4, tokens: tokens, unavailable: unavailable})
		}
	}
	for _, c := range cases {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			measured, simulated := c.measure(t), c.simulate(t)
			off := simulated/measured - 1
			t.Logf("attempts per request: grpc-go %.3f, misim %.3f (%+.1f %%)", measured, simulated, 100*off)
			if !(math.Abs(off) <= 0.05) {
				t.Error("they are more than 5 % apart")
			}
		})
	}
}

// measure returns grpc-go's attempts per request. With one call at a time the back-off changes no count, so it is short.
func (c retryCase) measure(t *testing.T) float64 {
	const clients = 10
	random := rand.New(rand.NewPCG(1, 2))
	server := startGRPCServer(t, func() codes.Code {
		switch percentile := random.IntN(100); {
		case percentile < c.unavailable:
			return codes.Unavailable
		case percentile < c.unavailable+c.internal:
			return codes.Internal
		}
		return codes.OK
	})
	config := fmt.Sprintf(`{
		"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": %d, "retryableStatusCodes": ["UNAVAILABLE"],
			"initialBackoff": "0.000000001s", "maxBackoff": "0.000000001s", "backoffMultiplier": 2}}],
		"retryThrottling": {"maxTokens": %d, "tokenRatio": 0.1}}`, c.attempts, c.tokens)
	for range clients {
		client := dialGRPC(t, config, server)
		for range callsOfAClient {
			client.call(t.Context())
		}
	}
	return float64(server.attempts()) / (clients * callsOfAClient)
}

// simulate returns misim's attempts per request. UNAVAILABLE is a call to an instance whose death is not noticed, so a
// share of the instances is dead and the balancer draws at random. INTERNAL is an error of one that lives.
func (c retryCase) simulate(t *testing.T) float64 {
	const clients, interval = 100, 10 // seconds, in which a call and its retries end
	source, err := model.Read(model.Files{
		Strict: true,
		Architecture: []model.File{{Path: "a.yaml", Data: fmt.Appendf(nil, `
services:
- {name: server, instances: 100, balancer: random, detection: 1h, operations: [{name: check, errorRate: %g}]}`,
			float64(c.internal)/float64(max(100-c.unavailable, 1)))}},
		Experiment: model.File{Path: "e.yaml", Data: fmt.Appendf(nil, `
simulation_meta_data: {duration: %d}
generators: [{operation: server.check, start: 1, interval: %d, preset: grpc, retry: {attempts: %d, budget: {tokens: %d}}}]
faults: [{kind: kill, service: server, instances: %d, time: 0}]`,
			callsOfAClient*interval, interval, c.attempts, c.tokens, c.unavailable)},
	})
	must(t, err)
	m, err := source.Resolve()
	must(t, err)
	var attempts int64
	for seed := range int64(clients) {
		result, err := sim.Run(t.Context(), m.Architecture, m.Experiment, sim.Options{Seed: &seed, Brief: true})
		must(t, err)
		attempts += result.Dependencies[0].Calls + result.Dependencies[0].Retries
	}
	return float64(attempts) / (clients * callsOfAClient)
}
