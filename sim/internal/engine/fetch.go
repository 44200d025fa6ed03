package engine

import "github.com/misim/misim/sim/internal/kernel"

// A large model spends most of its time waiting for memory, since each thing that a call reads tells where the next is.
// A fetcher reads ahead for several calls, one such step for all of them at a time, so that the processor waits for
// them together. It changes nothing, and so it may guess wrong.
type fetcher struct {
	calls []*call
	// sum takes a word of each cache line that is read, or the compiler would leave the reading out.
	sum int64
}

// forTimers reads ahead for the calls that some timers are about to wake.
func (f *fetcher) forTimers(timers []*kernel.Timer) {
	f.calls = f.calls[:0]
	for _, t := range timers {
		switch woken := t.Handler.(type) {
		case *cpu:
			f.calls, f.sum = append(f.calls, woken.jobs[0].call), f.sum+int64(woken.updated)
		case *call:
			f.calls = append(f.calls, woken)
		}
	}
	f.forCalls(f.calls)
}

func (f *fetcher) forCalls(calls []*call) {
	var sum int64
	for _, c := range calls {
		sum += c.touch()
	}
	for _, c := range calls {
		sum += c.route.calls + int64(c.waits.network) + int64(c.target.open)
		if c.phase == outbound {
			sum += c.target.calls + c.instance.touch()
		} else if c.parent != nil {
			sum += c.parent.touch()
		}
	}
	for _, c := range calls {
		switch {
		case c.phase == outbound:
			sum += c.target.touch()
		case c.phase == computing && !c.route.instant || c.parent == nil: // its answer has a way to go
		case c.parent.child == c && c.next == nil && c.parent.instance != nil:
			sum += c.parent.target.calls + c.parent.instance.touch() + int64(c.parent.waits.network)
			fallthrough
		default:
			sum += c.client.touch()
		}
	}
	f.sum += sum
}

// forPlan reads ahead for the calls that an instance may make.
func (f *fetcher) forPlan(from *instance, p plan) {
	const mostSteps, mostHosts = 8, 4
	var sum int64
	p = p[:min(len(p), mostSteps)]
	for i := range p {
		if rt := p[i].route; rt != nil {
			sum += int64(len(rt.service.hosts)) + rt.target.calls
			if rt.policy != nil {
				sum += rt.policy.clientOf(from).touch()
			}
		}
	}
	for i := range p {
		if rt := p[i].route; rt != nil {
			for _, h := range rt.service.hosts[:min(len(rt.service.hosts), mostHosts)] {
				sum += int64(h.Open())
			}
			if rt.instant {
				sum += rt.target.touch()
			}
		}
	}
	f.sum += sum
}

func (c *call) touch() int64 { return int64(c.result.origin) + int64(c.step) }

func (at *instance) touch() int64 {
	return int64(at.admitted) + int64(len(at.cpu.jobs)) + int64(at.cpu.updated)
}

func (op *operation) touch() (sum int64) {
	if p := op.plan; len(p) > 0 && p[0].route == p[len(p)-1].route {
		sum++
	}
	return sum
}

// touch may be called on nil.
func (c *client) touch() int64 {
	if c == nil || c.breaker == nil {
		return 0
	}
	return int64(c.breaker.State())
}
