package engine

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/internal/kernel"
	"github.com/misim/misim/sim/internal/stats"
	"github.com/misim/misim/sim/record"
)

// kinds makes the behaviour of a fault, by its kind. Each kind has a file fault_KIND.go that adds itself.
var kinds = map[string]func(*fault) behaviour{}

// A behaviour is what one fault does. Any part may be left out.
type behaviour struct {
	// begin and end make the fault an event. Without them it is a condition, which the instances that it hits are in
	// while it lasts, and the rest says what that does.
	begin, end func()
	// endsItself says that it calls finish when it is done, whatever its duration.
	endsItself bool

	// closesSite says that no instance is started where it is in force. keepsDown says whether those of a service that
	// have died there still wait for it.
	closesSite bool
	keepsDown  func(*service) bool

	// onInstance returns the condition that it alone puts an instance in.
	onInstance func(*instance) condition
	// failsCall is asked as a call arrives at the instance or, with calling, as the instance makes one.
	failsCall func(c *call, calling bool) bool
	// onMessage is told of each call and answer between the instance and another.
	onMessage func(*message)
	// onWork is asked before a call's own work, with its wait so far, and returns the new one. It may set the result.
	onWork func(c *call, wait time.Duration) time.Duration
	// careful says that it acts on calls which the instance makes, so that all messages must take the careful path.
	careful bool

	// idle is the reason to give if it hits nothing. NoRoute says so at once, and the fault is left out.
	idle record.Idleness
	// isMetOn reports whether the calls on a route are subject to it. Without it, those into a hit service are.
	isMetOn func(rt *route, hit *service) bool
	// sparesArrived says that it does nothing to calls which have arrived before it begins.
	sparesArrived bool
	// replaces says that instances are new after it, and so differ for a while.
	replaces bool
	// silences says that it stops all load, so that the first request after it is the one that meets it.
	silences bool
}

// faults holds those of a run.
type faults struct {
	run *run
	all []*fault
	// inForce holds the conditions, kills and drains that last, and unmet those that no call has met yet.
	inForce, unmet []*fault
	streams        map[string]int // how many have had each name for their randomness
	harmed         bool           // one has acted
}

// A fault is a model.Fault while it runs.
type fault struct {
	*model.Fault
	behaviour
	run     *run
	index   int
	service *service // nil for all
	stream  string   // the name of its randomness

	hit      []*instance   // whom its end concerns: the victims to replace, the seats to clear
	count    int           // the instances that it hit when it began
	acted    bool          // it has hit something
	stalled  bool          // it has begun, and has yet to do what it is for
	skipped  bool          // it could have had no effect
	ended    time.Duration // Never until it has
	exposure exposure
}

// plan puts a fault's start and end in the calendar, ahead of any request at their instants. One that can have no
// effect is left out, so that it cannot so much as move a random number.
func (fs *faults) plan(config *model.Fault) {
	r := fs.run
	f := &fault{Fault: config, run: r, index: len(fs.all), service: r.named[config.Service], ended: kernel.Never}
	fs.all = append(fs.all, f)
	scope := f.Kind + " " + f.Service + " " + f.Node + " " + f.Zone
	f.stream = scope + " " + strconv.Itoa(fs.streams[scope]+1)
	f.behaviour = kinds[f.Kind](f)
	if r.config.WhyIdle(config) != "" {
		f.idle = record.Void
	}
	f.skipped = f.idle == record.Void || f.idle == record.NoRoute
	if f.skipped {
		return
	}
	fs.streams[scope]++
	r.calendar.First(f.Time.Std(), f.start)
	if f.Duration != nil && !f.endsItself {
		r.calendar.First((f.Time + *f.Duration).Std(), f.finish)
	}
}

func (f *fault) isCondition() bool { return f.begin == nil }

func (f *fault) start() {
	if f.isCondition() {
		f.impose()
	} else {
		f.begin()
	}
	if f.Duration == nil || (f.Time+*f.Duration).Std() >= f.run.end {
		f.run.markFaultEnd()
	}
}

func (f *fault) finish() {
	r := f.run
	if !r.over {
		f.ended = r.Now()
	}
	r.faults.inForce = without(r.faults.inForce, f)
	if f.isCondition() {
		f.lift()
	} else if f.end != nil {
		f.end()
	}
	f.hit = nil
	r.cluster.wake()
	r.markFaultEnd()
	f.endExposure()
}

// without removes an item that a list holds once at most. The oldest usually goes first, and that moves no other.
func without[T comparable](list []T, gone T) []T {
	i := slices.Index(list, gone)
	if i < 0 {
		return list
	}
	copy(list[1:], list[:i])
	return list[1:]
}

// actOn notes that the fault acts on a service.
func (f *fault) actOn(s *service) {
	r := f.run
	if r.over {
		return
	}
	if !r.faults.harmed {
		r.faults.harmed = true
		for _, q := range r.queues {
			q.usualWork = q.route.target.counts.longest
		}
		r.config.BeforeHarm()
	}
	f.acted = true
	f.expose(s)
}

// strike notes the instances that the fault hits as it begins.
func (f *fault) strike(instances []*instance) {
	f.count += len(instances)
	for _, at := range instances {
		f.actOn(at.service)
	}
}

func (f *fault) covers(s *service, site *model.Node) bool {
	return (f.service == nil || f.service == s) &&
		(f.Node == "" || f.Node == site.Name) && (f.Zone == "" || f.Zone == site.Zone)
}

// number returns how many of n instances the fault asks for.
func (f *fault) number(n, otherwise int) int {
	switch {
	case f.Instances != nil:
		return *f.Instances
	case f.Percent != nil:
		return max(int(math.Floor(float64(n)*float64(*f.Percent)/100+1e-9)), 1)
	}
	return otherwise
}

func (f *fault) scope() []*service {
	if f.service != nil {
		return []*service{f.service}
	}
	return f.run.services
}

// choose returns the instances that a fault hits as it begins.
func (f *fault) choose() []*instance {
	var chosen []*instance
	for _, s := range f.scope() {
		for _, at := range s.instances {
			if f.covers(s, at.site) && (f.HitsAll() && at.state != dead || at.state == running) {
				chosen = append(chosen, at)
			}
		}
	}
	switch f.Pick {
	case "random":
		f.run.random("fault", f.stream).Shuffle(len(chosen), reflect.Swapper(chosen))
	case "newest":
		slices.Reverse(chosen)
	}
	return chosen[:min(f.number(len(chosen), len(chosen)), len(chosen))]
}

// newRate returns the chance that the fault hits a message, a call or an I/O call.
func (f *fault) newRate() *stats.Chance {
	return new(stats.NewChance(*cmp.Or(f.Rate, new(model.Share(1))), f.run.config.Seed, "fault rate", f.stream))
}

func (f *fault) newDelay() *stats.Sampler {
	return new(stats.NewSampler(f.Delay, f.run.config.Seed, "fault delay", f.stream))
}

func (f *fault) record() record.Disturbance {
	d := record.Disturbance{Start: f.Time.Std(), Lingers: f.isCondition(), Met: f.exposure.met, Stalled: f.stalled,
		Fault: record.Fault{
			Kind: f.Kind, Name: f.Name, Service: f.Service, Node: f.Node, Zone: f.Zone,
			Time: f.Time.Seconds(), Instances: f.count,
		}}
	isAsPlanned := f.skipped || d.Start >= f.run.end || f.Duration != nil && d.Start+f.Duration.Std() == f.run.end
	if f.ended != kernel.Never {
		d.End, d.Duration = new(f.ended), new(record.Seconds(f.ended-d.Start))
	} else if f.Duration != nil && !f.endsItself && isAsPlanned {
		d.Duration = new(f.Duration.Seconds())
	}
	switch {
	case f.acted:
	case !f.skipped && d.Start >= f.run.end:
		d.Idle = record.NotReached
	default:
		d.Idle = cmp.Or(f.idle, record.NoInstance)
	}
	for _, s := range f.exposure.services {
		d.Services = append(d.Services, s.name)
	}
	return d
}
