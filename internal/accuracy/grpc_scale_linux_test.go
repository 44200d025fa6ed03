//go:build grpc

package accuracy

import (
	"context"
	"fmt"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
)

const (
	serversBefore, serversAfter = 2, 4
	grpcWorkers, grpcQueue      = 2, 16
	grpcClients                 = 64
	// This is about 130 % of what the servers can do before the scale-out, and 65 % after it.
	grpcRate     = 250
	grpcDeadline = time.Second
)

// A grpcBalancer is a member of a service config's loadBalancingConfig, and the same in misim's words.
type grpcBalancer struct{ name, config, balancer, pinned string }

var (
	pickFirst  = grpcBalancer{"pick_first", `{"shuffleAddressList": true}`, "random", "connections: 1"}
	roundRobin = grpcBalancer{"round_robin", "{}", "round-robin", "each: true"}
)

type scaleOutCase struct {
	grpcBalancer
	maxAge time.Duration // none if 0
}

// BenchmarkRealGRPCScaleOut predicts whether new servers relieve overloaded ones to which grpc-go's clients are connected.
func BenchmarkRealGRPCScaleOut(b *testing.B) {
	const maxAge = 5 * time.Second
	for b.Loop() {
		healthy := scaleOutCase{pickFirst, 0}.run(b, 1, calibrationTimes())
		delay := empirical(unqueued(b, healthy.requests))
		fmt.Printf("\nCalibrated on %d requests: other work %.2f\n", len(healthy.requests), healthy.otherWork)
		t, times := table{heading: "Balancer, maximum age", since: faultAt}, arrivals(grpcRate, sleepersRunFor)
		for _, c := range []scaleOutCase{{pickFirst, 0}, {pickFirst, maxAge}, {roundRobin, 0}, {roundRobin, maxAge}} {
			t.row(c.String(), c.run(b, grpcClients, times), c.predict(delay).run(b, times))
		}
		t.print()
	}
	b.ReportMetric(0, "ns/op")
}

func (c scaleOutCase) String() string {
	if c.maxAge == 0 {
		return fmt.Sprintf("`%s`, none", c.name)
	}
	return fmt.Sprintf("`%s`, %g s", c.name, c.maxAge.Seconds())
}

// run has the clients take turns. All servers listen from the start, and the scale-out adds the rest to their name.
func (c scaleOutCase) run(b *testing.B, clients int, times []time.Duration) measurement {
	var servers []*grpcServer
	for range serversAfter {
		s := startGRPCServer(b, func() codes.Code { return codes.OK }, grpc.UnaryInterceptor(sleepIn(newPool(grpcWorkers, grpcQueue))),
			grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: c.maxAge}))
		defer s.stop()
		servers = append(servers, s)
	}
	began := time.Now()
	named := func() []*grpcServer {
		if time.Since(began) < faultAt {
			return servers[:serversBefore]
		}
		return servers
	}
	var channels []grpcClient
	for range clients {
		client := dialGRPCName(b, fmt.Sprintf(`{"loadBalancingConfig": [{%q: %s}]}`, c.name, c.config), named)
		defer client.channel.Close()
		channels = append(channels, client)
	}
	return measure(b, func() []request {
		return send(func(i int) bool {
			ctx, cancel := context.WithTimeout(b.Context(), grpcDeadline)
			defer cancel()
			return channels[i%clients].call(ctx) == codes.OK
		}, times)
	})
}

// sleepIn makes each call hold one of the pool's workers for a while.
func sleepIn(p *pool) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, message any, _ *grpc.UnaryServerInfo, answer grpc.UnaryHandler) (any, error) {
		if !p.enter() {
			return nil, status.Error(codes.ResourceExhausted, "the queue is full")
		}
		defer p.leave()
		time.Sleep(around(sleepPerCall))
		return answer(ctx, message)
	}
}

func (c scaleOutCase) predict(delay string) prediction {
	pinned := c.pinned
	if c.maxAge > 0 {
		pinned += fmt.Sprintf(", maxAge: %s", c.maxAge)
	}
	return prediction{
		architecture: fmt.Sprintf(`
services:
- name: client
  instances: %d
  balancer: round-robin
  operations: [{name: call, dependencies: [{operation: server.check, deadline: %s, balancer: %s, pinned: {%s}}]}]
- {name: server, instances: %d, workers: %d, queue: %d, startup: 0, operations: [{name: check, delay: %s}]}`,
			grpcClients, grpcDeadline, c.balancer, pinned, serversBefore, grpcWorkers, grpcQueue, delay),
		users:  "operation: client.call",
		faults: fmt.Sprintf("{kind: scale, service: server, instances: %d, time: %s}", serversAfter, faultAt),
	}
}
