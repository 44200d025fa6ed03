package model

import (
	"strconv"
	"strings"
)

// Experiment describes the load on a system, what goes wrong, and what must hold.
type Experiment struct {
	// Which defaults apply: "native", or "misim4" for those of MiSim 3 and 4. Detected from the files without it.
	Dialect string `json:"dialect,omitempty" enum:"native,misim4"`
	// The run as a whole.
	Meta Meta `json:"simulation_meta_data" need:"true"`
	// A factor on the rate of every generator. 1 without it.
	Load *float64 `json:"load,omitempty" min:"0"`
	// Where user requests come from.
	Generators []Generator `json:"request_generators" alias:"generators"`
	// Kills, in MiSim 2's form. Each becomes a fault of kind "kill", after those in "faults".
	Monkeys []Monkey `json:"chaosmonkeys,omitempty"`
	// What goes wrong.
	Faults []Fault `json:"faults,omitempty"`
	// Faults that come after the chaos monkeys. Saved inputs that have monkeys keep those of --chaos and --io here.
	AddedFaults []Fault `json:"addedFaults,omitempty"`
	// What must hold. A run that misses one exits with code 3.
	Objectives []Objective `json:"objectives,omitempty"`
	// The names of workflow steps and faults that may go untested without making the run inconclusive.
	// * stands for any text.
	Waive []string `json:"waive,omitempty"`
	// The steps of a replayed chaos workflow. Results show the effect of each on users.
	Steps []Step `json:"steps,omitempty"`
}

// AddFaults puts faults after all that the experiment has. Their order decides that of simultaneous faults, and
// their random streams.
func (e *Experiment) AddFaults(faults ...Fault) {
	if len(e.Monkeys)+len(e.AddedFaults) > 0 {
		e.AddedFaults = append(e.AddedFaults, faults...)
	} else {
		e.Faults = append(e.Faults, faults...)
	}
}

// SetFaults replaces all of the experiment's faults, its monkeys included.
func (e *Experiment) SetFaults(faults ...Fault) {
	e.Faults, e.Monkeys, e.AddedFaults = faults, nil, nil
}

// The values of Meta.Report. Empty is the full report.
const (
	FullReport    = "full"
	MinimalReport = "minimalistic"
	NoReport      = "none"
)

// Meta holds the settings of a run as a whole.
type Meta struct {
	// The experiment's name. Its output folder is named after it.
	Name string `json:"experiment_name,omitempty" alias:"name"`
	// The model's name.
	Model string `json:"model_name,omitempty"`
	// Free text.
	Description string `json:"description,omitempty"`
	// The simulated time. No request is sent at or after it.
	Duration Duration `json:"duration" need:"true" above:"0"`
	// Requests sent before this time stay out of the totals.
	Warmup Duration `json:"warmup,omitempty"`
	// The users' patience. An answer that comes later is late, which is as bad as a failure. 10 s without it.
	Within Duration `json:"within,omitempty" above:"0"`
	// The seed of all randomness. One is drawn and printed if it is absent or empty.
	Seed *int64 `json:"seed,omitempty"`
	// Which page to write. Empty means full.
	Report string `json:"report,omitempty" default:"full" enum:"full,minimalistic,none"`
	// The folder in which each run's own folder is made, unless the command line names one.
	Directory string `json:"report_directory,omitempty"`
	// The number of points in each chart: 0 for no charts, -1 for one a second. About 200 without it.
	Datapoints *int `json:"datapoints,omitempty" min:"-1"`
	// The run stops once more calls are open at once. 2,000,000 without it, which take up to a gigabyte.
	MaxOpenCalls int `json:"max_open_calls,omitempty" above:"0"`
}

// DefaultMaxOpenCalls is the limit of an experiment that states none.
const DefaultMaxOpenCalls = 2_000_000

// The values of Generator.Arrivals.
const (
	Even    = "even"
	Poisson = "poisson"
)

// Generator sends user requests to one operation. It takes one of interval, rps, profile, schedule, loadFile and users.
type Generator struct {
	// A label. It also names the generator's random stream.
	Name string `json:"name,omitempty"`
	// The service. It may be left out where the operation is written "service.operation" or its name is unique.
	Service string `json:"microservice,omitempty" alias:"service"`
	// The operation. It may be left out where the service has only one.
	Operation string `json:"operation,omitempty"`
	// The time between arrivals.
	Interval *Duration `json:"interval,omitempty" above:"0"`
	// Arrivals per second. With a profile, the rate until its first point.
	RPS *float64 `json:"rps,omitempty" min:"0" max:"1000000000"`
	// Rates that take over at given times, counted from start.
	Profile []RatePoint `json:"profile,omitempty"`
	// Whether the gaps between arrivals are equal or exponential. Even without it.
	Arrivals string `json:"arrivals,omitempty" enum:"even,poisson"`
	// The requests that each arrival brings. 1 without it.
	Burst *int `json:"burst,omitempty" min:"0"`
	// Bursts of requests at given times, counted from start.
	Schedule []Burst `json:"schedule,omitzero"`
	// A LIMBO file of "time,count" rows to read the schedule from, beside the experiment or in the working folder.
	_ string `key:"loadFile"`
	// Plays the schedule more than once.
	Repeat *Repeat `json:"repeat,omitempty"`
	// A closed population: each user sends a request, waits for its end, thinks, and sends the next.
	Users *int `json:"users,omitempty" alias:"population" min:"0" max:"10000000"`
	// A user's pause between requests.
	Think Distribution `json:"think,omitzero" alias:"thinkTime"`
	// When the first request is sent.
	Start Duration `json:"start,omitempty"`
	// No request is sent at or after this time.
	Stop *Duration `json:"stop,omitempty"`
	// The class of its requests, such as "checkout". Figures and objectives can be by class, and services can give one
	// a quota.
	Class string `json:"class,omitempty"`
	// The priority of its requests in queues and limiters. Higher wins.
	Priority int `json:"priority,omitempty"`
	// The keys that its requests ask for. Without it, each has its own.
	Keys *Keys `json:"keys,omitempty"`
	// Makes the requests a health check: they stay out of the users' totals, and the run fails if one of them does.
	Probe bool `json:"probe,omitempty"`
	Policy
}

// Target returns the operation that the generator sends to.
func (g *Generator) Target() Target { return Target{g.Service, g.Operation} }

// Rate returns the arrivals per second that interval or rps ask for, or 0 without either.
func (g *Generator) Rate() float64 {
	switch {
	case g.Interval != nil:
		return 1 / g.Interval.Seconds()
	case g.RPS != nil:
		return *g.RPS
	}
	return 0
}

// RatePoint is a point of a load profile.
type RatePoint struct {
	// When the rate is reached.
	Time Duration `json:"time"`
	// Arrivals per second from then on.
	RPS float64 `json:"rps" alias:"rate" need:"true" min:"0" max:"1000000000"`
	// Reaches the rate evenly from the point before, not in one step.
	Ramp bool `json:"ramp,omitempty"`
}

// Burst is a number of requests sent at one instant.
type Burst struct {
	// When they are sent.
	Time Duration `json:"time"`
	// How many.
	Requests int `json:"requests" need:"true" min:"0"`
}

// Repeat plays a schedule again. Each pass begins where the last burst of the one before was, plus the gap.
type Repeat struct {
	// The number of passes, counting the first. No limit without it.
	Passes *int `json:"passes,omitempty" min:"1" short:"true"`
	// The pause between passes.
	Gap Duration `json:"gap,omitempty"`
}

// A Monkey kills the oldest instances of a service, all at once.
type Monkey struct {
	// The service.
	Service string `json:"microservice" alias:"service" need:"true"`
	// How many instances. All without it.
	Instances *int `json:"instances,omitempty" min:"0"`
	// When.
	Time Duration `json:"time"`
}

func (m Monkey) fault() Fault {
	return Fault{Kind: KillFault, Service: m.Service, Instances: m.Instances, Time: m.Time, Detection: new(Duration)}
}

// Step is one step of a chaos workflow.
type Step struct {
	// The step's name. Its faults refer to it.
	Name string `json:"name" need:"true"`
	// What the workflow calls its fault, such as "pod-delete".
	Fault string `json:"fault,omitempty"`
	// What it aims at, such as "app=db".
	Selector string `json:"selector,omitempty"`
	// When it begins.
	Time Duration `json:"time"`
	// How long it lasts.
	Duration Duration `json:"duration"`
	// Why the step is not simulated, if it is not.
	Unmodelled string `json:"unmodelled,omitempty"`
}

// The values of Objective.Metric, besides the percentiles "p50", "p90", "p95", "p99" and "p999".
const (
	Availability = "availability"
	Success      = "success"
	Mean         = "mean"
	Recovery     = "recovery"
	Wrong        = "wrong"
	Backlog      = "backlog"
	Age          = "age"
	Drain        = "drain"
	Dead         = "dead"
)

// Objective is a bound on a metric. One with nothing to judge is missed.
type Objective struct {
	// A label.
	Name string `json:"name,omitempty"`
	// What is measured. Of requests: the share answered (availability), answered in full (success) or answered wrongly,
	// a percentile or the mean of latency, or the most seconds to recover from a fault. Of queues: the largest backlog,
	// the greatest age of a message, the most seconds to drain after a fault, or the dead letters.
	Metric string `json:"metric" need:"true" enum:"availability,success,p50,p90,p95,p99,p999,mean,recovery,wrong,backlog,age,drain,dead"`
	// Judges only this entry operation or queue, written "service.operation".
	Operation string `json:"operation,omitempty" alias:"queue"`
	// Judges only the requests of this class.
	Class string `json:"class,omitempty"`
	// The least value that meets it.
	Min *Bound `json:"min,omitempty"`
	// The greatest value that meets it.
	Max *Bound `json:"max,omitempty"`
	// Judges only requests sent at or after this time.
	From *Duration `json:"from,omitempty"`
	// Judges only requests sent before this time.
	To *Duration `json:"to,omitempty"`
	// Judges the worst stretch of this length.
	Window *Duration `json:"window,omitempty" above:"0"`
	// The users' patience for this objective, in place of the experiment's.
	Within Duration `json:"within,omitempty"`
	// Lets degraded requests count in percentiles and the mean with their real latency, not as the slowest.
	AllowDegraded bool `json:"allowDegraded,omitempty"`
	// Over several runs, the share of them in which it must hold.
	Share *Share `json:"share,omitempty" default:"1"`
}

// TimeMetrics returns the metrics of response time: the mean, and then the percentiles in rising order.
func TimeMetrics() []string { return []string{Mean, "p50", "p90", "p95", "p99", "p999"} }

// Quantile returns the rank of a percentile metric, such as 0.99 for "p99", and 0 for any other metric.
func Quantile(metric string) float64 {
	digits, isPercentile := strings.CutPrefix(metric, "p")
	if rank, err := strconv.ParseFloat("0."+digits, 64); isPercentile && err == nil {
		return rank
	}
	return 0
}

// Scope returns what the objective is narrowed to: "service.operation", a ClassName, or "" for all.
func (o *Objective) Scope() string {
	if o.Class != "" {
		return ClassName(o.Class)
	}
	return o.Operation
}

// IsOfTime reports whether the metric is one of response time.
func (o *Objective) IsOfTime() bool { return o.Metric == Mean || Quantile(o.Metric) > 0 }

// IsCountedFromFaults reports whether the metric is a time after each fault, and not one of a stretch of the run.
func (o *Objective) IsCountedFromFaults() bool { return o.Metric == Recovery || o.Metric == Drain }

// IsOfQueues reports whether the metric is one of durable queues, not of requests.
func (o *Objective) IsOfQueues() bool {
	return o.Metric == Backlog || o.Metric == Age || o.Metric == Drain || o.Metric == Dead
}
