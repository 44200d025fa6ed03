// Package accuracy holds only tests: those that set simulations beside measurements of real systems.
// docs/accuracy.md has their method and their results. Those of grpc-go need the build tag grpc.
package accuracy
