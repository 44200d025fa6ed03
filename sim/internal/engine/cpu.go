package engine

import (
	"math"
	"time"

	"github.com/misim/misim/sim/internal/kernel"
)

// A cpu shares its cores evenly among its jobs, none of which gets more than one.
//
// All jobs advance equally fast, so one clock, served, tells the work that each
// has received, and a job ends when that clock reaches a mark fixed at its start.
// An arrival or a departure then costs one heap operation however many jobs run.
// Work is in nanoseconds of one core.
type cpu struct {
	run       *run
	cores     float64
	hindrance *hindrance // nil until a fault has touched it, unless it or its node has a limit
	timer     kernel.Timer
	jobs      []job  // a min-heap on finish
	firstJobs [3]job // where jobs lies until it outgrows it
	served    float64
	updated   time.Duration
	// The work of all jobs that it has done, and that it has accepted and not dropped.
	done, accepted float64
}

// A hindrance is what faults, a limit and a busy node do to a cpu.
type hindrance struct {
	condition
	taken    float64   // the core time that faults have used
	throttle *throttle // nil without a limit
	tenant   *tenant   // nil unless its node has one
}

// hinder returns the cpu's hindrance, which does nothing if it is new.
func (p *cpu) hinder() *hindrance {
	if p.hindrance == nil {
		p.hindrance = &hindrance{condition: healthy}
	}
	return p.hindrance
}

// wanted returns the cores that a hindered cpu's own threads would use at present.
func (p *cpu) wanted() float64 {
	h := p.hindrance
	threads := float64(len(p.jobs)) + h.hogs
	if h.isStopped() || threads == 0 {
		return 0
	}
	return min(threads, p.cores) * (1 - h.neighbours/threads)
}

// share returns how much of that its node gives it.
func (h *hindrance) share() float64 {
	if h.tenant == nil {
		return 1
	}
	return h.tenant.share
}

func (h *hindrance) isStopped() bool { return h.paused || h.throttle != nil && h.throttle.stopped }

type job struct {
	finish float64
	call   *call
}

func (p *cpu) start(r *run, c *call) {
	c.phase = computing
	c.spent.queued -= r.Now() + c.spent.work
	if len(p.jobs) == 0 && p.hindrance == nil { // alone, it takes just its work
		p.updated, p.jobs, c.slot = r.Now(), append(p.jobs, job{float64(c.spent.work), c}), 0
		r.After(&p.timer, c.spent.work)
		return
	}
	p.advance(r.Now())
	j := job{p.served + float64(c.spent.work), c}
	p.jobs = append(p.jobs, j)
	p.rise(len(p.jobs)-1, j)
	p.plan(r)
}

// drop removes a job before its end.
func (p *cpu) drop(r *run, c *call) {
	p.advance(r.Now())
	p.accepted -= p.jobs[c.slot].finish - p.served
	p.remove(int(c.slot))
	p.plan(r)
}

// Fire ends the first job.
func (p *cpu) Fire() {
	first := p.jobs[0]
	r := p.run
	if p.hindrance != nil {
		p.settle(r.Now())
	}
	if first.finish > p.served {
		p.done += (first.finish - p.served) * float64(len(p.jobs))
		p.served = first.finish
	}
	p.updated = r.Now()
	if len(p.jobs) == 1 && p.hindrance == nil {
		p.jobs, p.served = p.jobs[:0], 0
	} else {
		p.remove(0)
		p.plan(r)
	}
	first.call.phase = calling
	first.call.spent.queued += r.Now()
	r.complete(first.call)
}

// disturb sets what faults do from now on.
func (p *cpu) disturb(c condition) {
	r := p.run
	p.advance(r.Now())
	if p.hindrance != nil || c.hogs > 0 || c.speed < 1 || c.paused {
		p.hinder().condition = c
	}
	p.plan(r)
}

// stretch returns the time that a unit of each job's work takes at present. It is +Inf when stopped.
func (p *cpu) stretch() float64 {
	threads := float64(len(p.jobs))
	switch h := p.hindrance; {
	case h == nil && p.cores == 1:
		return threads
	case h == nil && threads <= p.cores:
		return 1
	case h == nil:
		return threads / p.cores
	case h.isStopped():
		return math.Inf(1)
	default:
		return max((threads+h.hogs)/p.cores, 1) / (h.speed * h.share())
	}
}

func (p *cpu) advance(now time.Duration) {
	if p.hindrance != nil {
		p.settle(now)
	}
	if len(p.jobs) > 0 {
		each := float64(now-p.updated) / p.stretch()
		p.served += each
		p.done += each * float64(len(p.jobs))
	}
	p.updated = now
}

// settle brings the hindrance up to date.
func (p *cpu) settle(now time.Duration) {
	h := p.hindrance
	h.taken = p.taken(now)
	if h.throttle != nil {
		h.throttle.spend(now)
	}
}

// plan sets the timer for the end of the first job.
func (p *cpu) plan(r *run) {
	if p.hindrance != nil {
		p.planLimits(r)
	}
	if len(p.jobs) == 0 {
		p.served = 0 // small numbers keep their precision
		r.Stop(&p.timer)
		return
	}
	const roundUp = 0.999 // to a nanosecond, but not for a rounding error
	switch wait := (p.jobs[0].finish-p.served)*p.stretch() + roundUp; {
	case wait < 0 && !math.IsInf(wait, -1):
		r.After(&p.timer, 0)
	case wait >= 0 && wait < float64(kernel.Never/2):
		r.After(&p.timer, time.Duration(wait))
	default: // stopped
		r.Stop(&p.timer)
	}
}

// planLimits tells the node and the quota of a change.
func (p *cpu) planLimits(r *run) {
	h := p.hindrance
	if h.tenant != nil {
		h.tenant.want(p.wanted())
	}
	if h.throttle != nil {
		firstEnd := math.Inf(1)
		if len(p.jobs) > 0 {
			firstEnd = (p.jobs[0].finish - p.served) * p.stretch()
		}
		h.throttle.plan(r, firstEnd)
	}
}

// taken returns the core time that faults have used so far.
func (p *cpu) taken(now time.Duration) float64 {
	h := p.hindrance
	if h == nil {
		return 0
	}
	var cores float64
	if !h.paused {
		cores = p.usable() * (1 - h.speed)
	}
	if !h.isStopped() {
		own := h.hogs
		if h.throttle != nil { // use is then that of the quota
			own -= h.neighbours
		}
		cores += h.speed * h.share() * own * p.cores / max(float64(len(p.jobs))+h.hogs, p.cores)
	}
	return h.taken + float64(now-p.updated)*cores
}

// usable returns the cores that it can use in the long run.
func (p *cpu) usable() float64 {
	if p.hindrance != nil && p.hindrance.throttle != nil {
		return p.hindrance.throttle.cores
	}
	return p.cores
}

// used is the sum of usage.
func (p *cpu) used(now time.Duration) float64 {
	calls, hogs := p.usage(now)
	return calls + hogs
}

// usage returns the core time used so far by calls and by hogs. It changes
// nothing, so that looking at a run cannot alter its rounding.
func (p *cpu) usage(now time.Duration) (calls, hogs float64) {
	calls = p.done
	if len(p.jobs) > 0 {
		calls += float64(now-p.updated) / p.stretch() * float64(len(p.jobs))
	}
	return calls, p.taken(now)
}

// backlog returns the seconds that all cores would need for the accepted work.
func (p *cpu) backlog(now time.Duration) float64 {
	if len(p.jobs) == 0 {
		return 0
	}
	done, _ := p.usage(now)
	return max(p.accepted-done, 0) / p.usable() / 1e9
}

// soonestDone is the backlog without a quota, which a cpu may outrun for a while.
func (p *cpu) soonestDone(now time.Duration) float64 { return p.backlog(now) * (p.usable() / p.cores) }

func (p *cpu) remove(i int) {
	last := len(p.jobs) - 1
	j := p.jobs[last]
	p.jobs = p.jobs[:last]
	switch {
	case i == last:
	case i > 0 && j.finish < p.jobs[(i-1)/2].finish:
		p.rise(i, j)
	default:
		p.sink(i, j)
	}
}

func (p *cpu) rise(i int, j job) {
	for ; i > 0 && j.finish < p.jobs[(i-1)/2].finish; i = (i - 1) / 2 {
		p.put(i, p.jobs[(i-1)/2])
	}
	p.put(i, j)
}

func (p *cpu) sink(i int, j job) {
	for child := 2*i + 1; child < len(p.jobs); i, child = child, 2*child+1 {
		if child+1 < len(p.jobs) && p.jobs[child+1].finish < p.jobs[child].finish {
			child++
		}
		if p.jobs[child].finish >= j.finish {
			break
		}
		p.put(i, p.jobs[child])
	}
	p.put(i, j)
}

func (p *cpu) put(i int, j job) {
	p.jobs[i] = j
	j.call.slot = int32(i)
}
