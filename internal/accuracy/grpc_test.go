//go:build grpc

package accuracy

import (
	"context"
	"net"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/status"
)

// This file is a real system, and knows nothing of the simulator: grpc-go servers on loopback, and their clients.
// They speak the health service, whose code comes with grpc-go.

type grpcServer struct {
	health.UnimplementedHealthServer
	address string
	stop    func()

	mutex    sync.Mutex
	answer   func() codes.Code
	received int
}

// startGRPCServer serves until the test ends. It asks answer for the status of each attempt, one at a time.
func startGRPCServer(t testing.TB, answer func() codes.Code, options ...grpc.ServerOption) *grpcServer {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer(options...)
	s := &grpcServer{address: listener.Addr().String(), stop: server.Stop, answer: answer}
	health.RegisterHealthServer(server, s)
	go func() { _ = server.Serve(listener) }() // a failure shows in the calls
	t.Cleanup(s.stop)
	return s
}

func (s *grpcServer) Check(context.Context, *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.received++
	return &health.HealthCheckResponse{}, status.Error(s.answer(), "as told")
}

// attempts returns how many have arrived.
func (s *grpcServer) attempts() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.received
}

// A grpcClient is one channel, with a balancer and a throttle of its own.
type grpcClient struct{ channel *grpc.ClientConn }

// dialGRPC returns a client to which the servers are the addresses of one name. It is closed when the test ends.
func dialGRPC(t *testing.T, serviceConfig string, servers ...*grpcServer) grpcClient {
	t.Helper()
	return dialGRPCName(t, serviceConfig, func() []*grpcServer { return servers })
}

// dialGRPCName is for a name whose servers change. As with DNS, the client learns of that only when it looks again.
func dialGRPCName(t testing.TB, serviceConfig string, servers func() []*grpcServer) grpcClient {
	t.Helper()
	lookUp := func() (state resolver.State) {
		for _, s := range servers() {
			state.Addresses = append(state.Addresses, resolver.Address{Addr: s.address})
		}
		return state
	}
	names := manual.NewBuilderWithScheme("loopback")
	names.InitialState(lookUp())
	names.ResolveNowCallback = func(resolver.ResolveNowOptions) { go names.UpdateState(lookUp()) }
	channel, err := grpc.NewClient("loopback:///servers", grpc.WithResolvers(names), grpc.WithNoProxy(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultServiceConfig(serviceConfig))
	must(t, err)
	t.Cleanup(func() { _ = channel.Close() })
	return grpcClient{channel}
}

// call returns the status of a call, after all its attempts.
func (c grpcClient) call(ctx context.Context) codes.Code {
	_, err := health.NewHealthClient(c.channel).Check(ctx, &health.HealthCheckRequest{})
	return status.Code(err)
}
