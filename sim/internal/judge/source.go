package judge

import (
	"math"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/record"
)

// A Source is told of the requests that one generator sends before the end.
type Source struct {
	judge *Judge
	// groups holds its entry and then its class, if it has one.
	groups []*Entry
	// from is when its requests begin to count.
	from time.Duration

	// For a closed population: a user's mean pause, when users stop, and the part of a request that is left over.
	closed      bool
	think, stop time.Duration
	fraction    float64
}

func (j *Judge) newSource(g *model.Generator, groups []*Entry) *Source {
	s := &Source{judge: j, groups: groups, from: j.warmup, stop: j.end, closed: g.Users != nil && !g.Probe}
	if g.Probe {
		s.from = 0
	}
	if g.Stop != nil {
		s.stop = min(s.stop, g.Stop.Std())
	}
	s.think = model.Seconds(min(g.Think.Expected(), model.MaxDuration.Seconds())).Std()
	for _, e := range groups {
		if s.closed && g.Think.IsConstant() {
			e.lockstep = lockstep{e.lockstep.n + *g.Users, max(e.lockstep.think, s.think.Seconds())}
		}
	}
	j.hasUsers = j.hasUsers || s.closed
	return s
}

// Sent takes the start of a request.
func (s *Source) Sent(at time.Duration) {
	for _, e := range s.groups {
		for _, p := range e.panels {
			p.noteSent(at, s.judge.horizon())
		}
	}
}

// Ended takes a request that has ended.
func (s *Source) Ended(r record.Request) {
	if s.closed {
		s.noteWait(r)
	}
	for _, e := range s.groups {
		e.busyUntil = max(e.busyUntil, r.Sent+r.Took+1)
		if r.Sent >= s.from {
			e.note(&r, 1, true)
		}
	}
}

// StillOpen takes a request that is followed no further. In a run that was cut short, one that could yet be answered in
// time is left out. In a whole run it is late.
func (s *Source) StillOpen(sent, now time.Duration, cutShort bool) {
	if !cutShort || now-sent > s.judge.patience {
		s.Ended(record.Request{Sent: sent, Took: now - sent, Outcome: record.Unfinished, Followed: true})
		return
	}
	for _, e := range s.groups {
		for _, p := range e.panels {
			p.forget(sent)
		}
	}
}

// note takes n requests alike, which were sent or else would have been.
func (e *Entry) note(r *record.Request, n int64, sent bool) {
	for _, a := range e.accounts {
		a.note(r, n, sent)
	}
	for _, p := range e.panels {
		p.note(r, n, sent)
	}
}

// Waiting takes a request that is open at a Look.
func (s *Source) Waiting(sent, now time.Duration) {
	if s.closed && now-sent > s.judge.longest {
		s.noteWait(record.Request{Sent: sent, Took: now - sent, Outcome: record.Unfinished})
	}
}

// NeedsLooks reports whether the judge has to be shown the open requests from time to time.
func (j *Judge) NeedsLooks() bool { return j.hasUsers }

// Look ends a look, in which each Source was told of its open requests. Counting the users who have waited too long
// as the run goes lets windows be judged and forgotten, even while a user hangs for good.
func (j *Judge) Look(now time.Duration) { j.looked = now }

// horizon returns the time before which no waiting user can add another request.
func (j *Judge) horizon() time.Duration {
	if !j.hasUsers {
		return kernel.Never
	}
	return j.looked - j.longest
}

// noteWait counts the requests that a user would have sent at the usual pace, had this one not taken unusually long.
// Without them, an outage of any length would hurt one request of each user.
func (s *Source) noteWait(r record.Request) {
	const mostGroups = 1024
	a := s.groups[0].accounts[0]
	if r.Took <= a.wait {
		return
	}
	usual := a.usualTime()
	from, to := r.Sent+usual, min(r.Sent+r.Took, s.stop)
	if s.judge.looked-r.Sent > s.judge.longest {
		from = s.judge.looked
	}
	from = max(from, s.from)
	if to <= from {
		return
	}
	var whole float64
	whole, s.fraction = math.Modf(s.fraction + float64(to-from)/float64(max(s.think+usual, time.Millisecond)))
	n := int64(whole)
	groups := min(n, mostGroups)
	for i := range groups {
		r.Sent = from + time.Duration((float64(i)+0.5)/float64(groups)*float64(to-from))
		for _, e := range s.groups {
			e.note(&r, n*(i+1)/groups-n*i/groups, false)
		}
	}
}
