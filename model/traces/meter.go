package traces

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/kube"
	"github.com/misim/misim/model/metrics"
)

// A meter sets metrics beside the traced services.
type meter struct {
	*Result
	parts  []part
	usages []metrics.Usage // of each part
	// periods has those of the recordings at the experiment's load, and seconds is the time that all traces stand for.
	periods []metrics.Period
	seconds float64
}

// meter gives services the CPU use that the metrics show, and returns the share of requests that were traced.
func (r *Result) meter(ctx context.Context, parts []part, loads *loads, options Options) (float64, error) {
	if options.SampleRate > 0 && options.SampleRate < 1 {
		r.Assumed = append(r.Assumed, fmt.Sprintf("The traces are %.4g %% of all requests.", 100*options.SampleRate))
	}
	share := options.SampleRate
	if options.Metrics != nil {
		m := meter{Result: r, parts: parts, periods: loads.periods(), seconds: float64(r.Traces) / loads.rate}
		if err := m.read(ctx, options.Metrics); err != nil {
			return 0, err
		}
		if share == 0 {
			share = m.sampleRate()
		}
		m.compareCalls(cmp.Or(share, 1))
		m.measureCPU(cmp.Or(share, 1))
	}
	if share == 0 {
		r.Assumed = append(r.Assumed, "Every request was traced. If not all were, give --metrics or --sample-rate.")
	}
	return cmp.Or(share, 1), nil
}

func (l *loads) periods() (periods []metrics.Period) {
	for _, r := range l.recordings {
		if !r.isQuiet {
			periods = append(periods, metrics.Period{From: time.Unix(0, int64(r.from)), To: time.Unix(0, int64(r.to))})
		}
	}
	return periods
}

func (m *meter) read(ctx context.Context, source *metrics.Source) error {
	set, err := source.Read(ctx, metrics.Period{From: m.periods[0].From, To: m.periods[len(m.periods)-1].To})
	if err != nil {
		return err
	}
	m.Warnings = append(m.Warnings, set.Warnings...)
	names, owned := set.Names(), make([][]string, len(m.parts))
	for _, name := range names {
		if i := m.owner(name); i >= 0 {
			owned[i] = append(owned[i], name)
		}
	}
	var isAnyKnown, isOfAnotherTime bool
	for i := range m.parts {
		u, err := set.Usage(owned[i])
		if err != nil {
			return err
		}
		m.usages, isAnyKnown = append(m.usages, u), isAnyKnown || owned[i] != nil
		for _, s := range []metrics.Series{u.Calls, u.Cores} {
			_, isOfThatTime := s.During(m.periods)
			isOfAnotherTime = isOfAnotherTime || len(s) > 0 && !isOfThatTime
		}
	}
	if !isAnyKnown {
		return model.Problems{{Message: "the metrics tell of none of the traced services, but of " +
			cmp.Or(list(names), "nothing") + ". Manifests can link a service to a workload of another name"}}
	}
	if isOfAnotherTime {
		m.warn("some metrics are not of the time of the traces, so their mean stands in")
	}
	return nil
}

var version = lazy.Regexp(`-v\d+$`)

// owner returns the index of the part that a service or a workload in the metrics is, or -1. The closest likeness wins.
func (m *meter) owner(name string) int {
	loosely := func(name string) string {
		name, _, _ = strings.Cut(name, ".")
		return kube.Stem(version().ReplaceAllString(name, ""))
	}
	for _, is := range []func(part) bool{
		func(p part) bool { return p.config.Name == name },
		func(p part) bool { return slices.Contains(p.workloads, name) },
		func(p part) bool { return loosely(p.config.Name) == loosely(name) },
	} {
		if i := slices.IndexFunc(m.parts, is); i >= 0 {
			return i
		}
	}
	return -1
}

// traced returns the traced calls per second into a part, and whether users sent any.
func (m *meter) traced(i int) (rate float64, isEntry bool) {
	for _, op := range m.parts[i].seen.operations {
		rate, isEntry = rate+float64(op.visits)/m.seconds, isEntry || len(op.requests) > 0
	}
	return rate, isEntry
}

// sampleRate compares the calls of the entry services or, if the metrics lack those, of all. It is 0 without any.
func (m *meter) sampleRate() float64 {
	const near = 1.25
	for _, onlyEntries := range []bool{true, false} {
		var traced, counted float64
		isFromSpans := false
		for i, u := range m.usages {
			rate, isEntry := m.traced(i)
			if calls, _ := u.Calls.During(m.periods); calls > 0 && (isEntry || !onlyEntries) {
				traced, counted, isFromSpans = traced+rate, counted+calls, isFromSpans || u.IsFromSpans
			}
		}
		if counted == 0 {
			continue
		}
		if isFromSpans && counted < near*traced {
			m.warn("the metrics are counted from spans, and show no more calls than the traces. " +
				"If spans are sampled before they are counted, give the sample rate")
		}
		share := min(traced/counted, 1) // a short burst is spread out in the metrics, and the traces prove it
		m.Measured = append(m.Measured, fmt.Sprintf("From the metrics: %.3g %% of requests were traced.", 100*share))
		return share
	}
	m.warn("the metrics have no request rates of the traced services")
	return 0
}

func (m *meter) compareCalls(share float64) {
	const ratio, standardErrors = 1.5, 4
	var apart []string
	for i, u := range m.usages {
		rate, _ := m.traced(i)
		calls, _ := u.Calls.During(m.periods)
		chance := standardErrors / math.Sqrt(rate*m.seconds)
		if off := math.Abs(math.Log(calls * share / rate)); len(u.Calls) > 0 && off > max(math.Log(ratio), chance) {
			apart = append(apart, fmt.Sprintf("%s (%.3g against %.3g)", m.parts[i].config.Name, calls, rate/share))
		}
	}
	if apart != nil {
		m.warn("the metrics and the model disagree on the calls a second of " + list(apart) +
			". Health checks, callers without traces or uneven sampling can cause that")
	}
}

// measureCPU fits each service's CPU to its own calls or, if those are not counted, to all that are.
func (m *meter) measureCPU(share float64) {
	var counted []metrics.Series
	for _, u := range m.usages {
		counted = append(counted, u.Calls)
	}
	all := metrics.Sum(counted...)
	var sloped, flat []string
	for i, u := range m.usages {
		p := &m.parts[i]
		if len(u.Cores) == 0 {
			continue
		}
		pods, _ := u.Pods.During(m.periods)
		p.runOn(int(math.Round(pods)))
		if p.use.utilization > 0 {
			continue
		}
		against, least := all, 0.0
		if rate, _ := m.traced(i); len(u.Calls) > 0 {
			against, least = u.Calls, rate/share
		}
		p.use.isMetered = true
		p.use.work, _ = u.Cores.During(m.periods)
		cost, ok := u.Cost(against)
		if calls, _ := against.During(m.periods); ok {
			p.use.work, p.use.idle = cost.PerCall*max(calls, least), cost.Idle
		}
		if cost.IsSlope {
			sloped = append(sloped, p.config.Name)
		} else {
			flat = append(flat, p.config.Name)
		}
	}
	if sloped != nil {
		m.Measured = append(m.Measured, "From the metrics: CPU per call, and CPU without any, of "+list(sloped)+".")
	}
	if flat != nil {
		m.Measured = append(m.Measured, "From the metrics: the CPU use of "+list(flat)+".")
		m.Assumed = append(m.Assumed,
			"CPU use is in proportion to the load, where the metrics show no slope: "+list(flat)+".")
	}
}

// runOn gives a service the pods that it had, unless its manifest fixes their number.
func (p *part) runOn(pods int) {
	if a := p.config.Autoscaler; a != nil {
		p.config.Instances = new(min(max(pods, a.Min, 1), a.Max))
	} else if p.workloads == nil {
		p.config.Instances = new(max(pods, 1))
	}
}
