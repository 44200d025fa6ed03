// Package bench times the whole misim process beside two other simulators of the same
// models: a floor, which does the least that any simulator must, and SimGrid.
// It holds only benchmarks. docs/performance.md has their command and figures.
package bench
