package sim

import (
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
	run     *run
	jobs    []job // a min-heap on finish
	served  float64
	updated time.Duration
	// stretch is the time that a unit of each job's work takes at present. It is +Inf when paused.
	stretch float64
	// The work of all jobs that it has done, and that it has accepted and not dropped.
	done, accepted float64
	timer          kernel.Timer

	cores float64
	// What faults do: busy threads that compete with the jobs, and the inverse of the share of speed that is left.
	hogs, slowdown float64
	taken          float64 // the core time that hogs have used
	hogged         bool
}

type job struct {
	finish float64
	call   *call
}

func (p *cpu) start(c *call) {
	p.advance()
	j := job{p.served + float64(c.spent.work), c}
	p.jobs = append(p.jobs, j)
	p.rise(len(p.jobs)-1, j)
	p.plan()
}

// drop removes a job before its end.
func (p *cpu) drop(c *call) {
	p.advance()
	p.accepted -= p.jobs[c.slot].finish - p.served
	p.remove(int(c.slot))
	p.plan()
}

// Fire ends the first job.
func (p *cpu) Fire() {
	first, r := p.jobs[0], p.run
	if p.hogged {
		p.taken += p.takenSince(r.Now())
	}
	if first.finish > p.served {
		p.done += (first.finish - p.served) * float64(len(p.jobs))
		p.served = first.finish
	}
	p.updated = r.Now()
	p.remove(0)
	p.plan()
	first.call.phase = calling
	first.call.spent.queued += r.Now()
	r.complete(first.call)
}

// disturb sets what faults do from now on. left is the share of its speed that the CPU keeps.
func (p *cpu) disturb(hogs, left float64, paused bool) {
	p.advance()
	p.hogs, p.hogged = hogs, !paused && (hogs > 0 || left < 1)
	if paused {
		left = 0
	}
	p.slowdown = 1 / left
	p.plan()
}

func (p *cpu) advance() {
	now := p.run.Now()
	if p.hogged {
		p.taken += p.takenSince(now)
	}
	if len(p.jobs) > 0 {
		each := float64(now-p.updated) / p.stretch
		p.served += each
		p.done += each * float64(len(p.jobs))
	}
	p.updated = now
}

// plan sets the timer for the end of the first job.
func (p *cpu) plan() {
	if len(p.jobs) == 0 {
		p.served = 0 // small numbers keep their precision
		p.run.Stop(&p.timer)
		return
	}
	p.stretch = p.slowdown
	if threads := float64(len(p.jobs)) + p.hogs; threads > p.cores {
		p.stretch *= threads / p.cores
	}
	const roundUp = 0.999 // to a nanosecond, but not for a rounding error
	switch wait := (p.jobs[0].finish-p.served)*p.stretch + roundUp; {
	case wait < 0:
		p.run.After(&p.timer, 0)
	case wait < float64(kernel.Never/2):
		p.run.After(&p.timer, time.Duration(wait))
	default: // paused
		p.run.Stop(&p.timer)
	}
}

func (p *cpu) takenSince(now time.Duration) float64 {
	left, threads := 1/p.slowdown, float64(len(p.jobs))+p.hogs
	return float64(now-p.updated) * (p.cores*(1-left) + left*p.hogs*p.cores/max(threads, p.cores))
}

// usage returns the core time used so far by calls and by hogs. It changes
// nothing, so that looking at a run cannot alter its rounding.
func (p *cpu) usage(now time.Duration) (calls, hogs float64) {
	calls, hogs = p.done, p.taken
	if len(p.jobs) > 0 {
		calls += float64(now-p.updated) / p.stretch * float64(len(p.jobs))
	}
	if p.hogged {
		hogs += p.takenSince(now)
	}
	return calls, hogs
}

// backlog returns the seconds that all cores would need for the accepted work.
func (p *cpu) backlog(now time.Duration) float64 {
	if len(p.jobs) == 0 {
		return 0
	}
	done, _ := p.usage(now)
	return max(p.accepted-done, 0) / p.cores / 1e9
}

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
