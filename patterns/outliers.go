package patterns

import (
	"slices"
	"time"

	"github.com/misim/misim/model"
)

// Outliers is one caller's ejection of hosts that fail several times in a row, by Envoy's rules.
type Outliers struct {
	config *model.Outliers
	// suspects holds the hosts with a failure or an ejection on record: few, or none.
	suspects []suspect
}

type suspect struct {
	host                *Host
	failures, ejections int
	until               time.Duration
}

// NewOutliers returns a record in which every host is healthy.
func NewOutliers(config *model.Outliers) *Outliers { return &Outliers{config: config} }

// Record takes the outcome of a call to one of the hosts.
func (o *Outliers) Record(now time.Duration, hosts []*Host, host *Host, failed bool) {
	i := slices.IndexFunc(o.suspects, func(s suspect) bool { return s.host == host })
	if i < 0 && !failed {
		return
	}
	if i < 0 {
		o.suspects = slices.DeleteFunc(o.suspects, func(s suspect) bool { return !slices.Contains(hosts, s.host) })
		i, o.suspects = len(o.suspects), append(o.suspects, suspect{host: host})
	}
	switch s := &o.suspects[i]; {
	case now < s.until:
	case failed:
		if s.failures++; s.failures >= o.config.Failures {
			o.eject(now, hosts, s)
		}
	case s.ejections == 0 || now-s.until > o.config.MaxDuration.Std():
		o.suspects = slices.Delete(o.suspects, i, i+1)
	default:
		s.failures = 0
	}
}

func (o *Outliers) eject(now time.Duration, hosts []*Host, s *suspect) {
	s.failures = 0
	if float64(o.ejected(now, hosts)+1)/float64(len(hosts)) > float64(o.config.MaxEjected) {
		return
	}
	s.ejections++
	longest := float64(max(o.config.MaxDuration, o.config.Duration))
	s.until = now + time.Duration(min(float64(s.ejections)*float64(o.config.Duration), longest))
}

func (o *Outliers) ejected(now time.Duration, hosts []*Host) (n int) {
	for _, s := range o.suspects {
		if now < s.until && slices.Contains(hosts, s.host) {
			n++
		}
	}
	return n
}

// Usable returns the hosts that calls may go to. If that is not all of them, it builds the list in scratch.
func (o *Outliers) Usable(now time.Duration, hosts, scratch []*Host) []*Host {
	ejected := o.ejected(now, hosts)
	if ejected == 0 || float64(len(hosts)-ejected)/float64(len(hosts)) < float64(o.config.Panic) {
		return hosts
	}
	return slices.DeleteFunc(append(scratch[:0], hosts...), func(h *Host) bool {
		return slices.ContainsFunc(o.suspects, func(s suspect) bool { return s.host == h && now < s.until })
	})
}
