package sim

import "github.com/misim/misim/model"

// Result is all that one run measured. Times are simulated seconds.
type Result struct {
	Summary
	// Architecture and Experiment are what was run.
	Architecture *model.Architecture
	Experiment   *model.Experiment
	// Series is nil with zero datapoints, and with Options.Brief.
	Series *Series
	// Breakers lists, in order of their start, the stretches in which a breaker was
	// not closed. Only the first 10,000 are kept.
	Breakers []BreakerPeriod
	// Traces holds a typical and a slow request and, if there were any, a failed and a degraded one.
	Traces []Trace
}

// Series holds figures over time, warm-up included. Every slice has a value for each interval.
type Series struct {
	// Time is the end of each interval. The first begins at 0.
	Time     []float64
	Total    EntrySeries
	Entries  map[string]EntrySeries
	Services map[string]ServiceSeries
	Queues   map[string]QueueSeries
}

// EntrySeries describes user requests over time.
type EntrySeries struct {
	// Sent counts the requests sent in the interval, and the others those that ended in it.
	Sent, Succeeded, Degraded, Failed []float64
	// Failures splits Failed by cause, and has only the causes that occurred.
	Failures map[Cause][]float64
	// The response times of the requests that succeeded in the interval, or NaN if none did.
	Mean, P50, P95, P99 []float64
}

// ServiceSeries describes one service over time.
type ServiceSeries struct {
	// Utilization is 0 to 1, or NaN while no instance runs.
	Utilization []float64
	// Open is the mean number of calls between arrival and answer.
	Open []float64
	// Queued is the number of calls waiting for a worker or a core, or beyond one per core, at the interval's end.
	Queued []float64
	// Instances is the number running at the interval's end.
	Instances []float64
	// Calls counts the attempts that arrived.
	Calls []float64
	// Failures counts the failures that began here, and has only the causes that occurred.
	Failures map[Cause][]float64
	// HitRate is the share of cache look-ups that hit, or NaN without any. It is nil for a service without a cache.
	HitRate []float64
}

// QueueSeries describes a durable queue at the end of each interval.
type QueueSeries struct {
	Backlog []float64
	// Age is that of the oldest message, waiting or being worked on.
	Age []float64
}

// BreakerPeriod is a stretch in which one instance's breaker was half open, or was open and would have refused a call.
type BreakerPeriod struct {
	// Service and Instance say who holds the breaker. Service is "" for users.
	Service  string
	Instance int
	// Target is the "service.operation" that it guards, or the service if it guards all calls to one.
	Target   string
	HalfOpen bool
	From, To float64
}

// Outcome is how a request or a call ended.
type Outcome string

// The outcomes.
const (
	Succeeded  Outcome = "succeeded"
	Degraded   Outcome = "degraded"
	Failed     Outcome = "failed"
	Unfinished Outcome = "unfinished"
)

// Trace is one user request with the calls that it caused.
type Trace struct {
	// Kind is "typical", "slow", "failed" or "degraded".
	Kind    string
	Entry   string
	Outcome Outcome
	// Start and End are when the request was sent and when it ended.
	Start, End float64
	// Spans lists attempts depth first, at most 200 of them.
	Spans []Span
	// Partial says that some calls are left out.
	Partial bool
}

// Span is one attempt to call an operation.
type Span struct {
	Service, Operation string
	// Depth is 0 for the user's own attempts.
	Depth int
	// Instance is the number of the instance that it was sent to, or -1 if none was chosen.
	Instance int
	// Attempt counts from 1 through retries and hedges.
	Attempt         int
	Hedge, Fallback bool
	// Start is when it was sent, and End when its caller stopped waiting for it.
	Start, End float64
	// Arrived is when it reached its instance, Working when its own delay and work began, and
	// Answered when the instance was done with it. Each is NaN if that had not happened by the end of the request.
	Arrived, Working, Answered float64
	// Outcome is Unfinished for a call that was abandoned.
	Outcome Outcome
	// Cause is set for a failed or degraded call.
	Cause Cause
}
