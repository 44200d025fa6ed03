package suite

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/misim/misim/model"
)

// NoFault is the name of the standard scenario that runs the experiment's load alone.
const NoFault = "no fault"

// The sizes of the standard faults.
const (
	second    = model.Duration(time.Second)
	faultTime = 20 * second
	stallTime = 10 * second
	surgeTime = 30 * second
	zoneTime  = 90 * second // which outlasts the time that Kubernetes takes to notice
	slowness  = 2.0         // seconds
	mostNodes = 20
)

// A planner makes the standard scenarios of a model.
type planner struct {
	*model.Resolved
	written *model.Architecture
	// calm is the experiment without faults, and start when they begin: at the peak of its load.
	calm  *model.Experiment
	start model.Duration
	tests []*Test
}

func standard(m *model.Resolved, written *model.Architecture) []*Test {
	calm := *m.Experiment
	calm.Faults, calm.Steps = nil, nil
	p := &planner{Resolved: m, written: written, calm: &calm, start: calm.Peak(calm.Meta.Warmup+lead, faultTime)}
	p.tests = []*Test{{Name: NoFault, Architecture: m.Architecture, Experiment: &calm, written: written}}
	rates := map[string]float64{}
	for i, offer := range m.Offered() {
		if s := &m.Architecture.Services[i]; offer.Calls > 0 && *s.Instances > 0 {
			rates[s.Name] = offer.Calls
			p.planService(s, offer.Calls)
		}
	}
	p.planFallbacks(rates)
	p.planSites(rates)
	p.recoverFrom("surge", model.Fault{Kind: model.LoadFault, Factor: new(2.0), Duration: new(surgeTime)})
	return p.tests
}

// timeToMeet returns how long a fault has to last for some of the calls at a rate to meet it.
func timeToMeet(usual model.Duration, rate float64) *model.Duration {
	const enoughCalls, longest = 10, 600
	return new(max(usual, model.Seconds(math.Ceil(min(enoughCalls/rate, longest)))))
}

func (p *planner) planService(s *model.Service, rate float64) {
	one := func(kind string) model.Fault {
		return model.Fault{
			Kind: kind, Service: s.Name, Instances: new(1), Duration: timeToMeet(faultTime, rate/float64(*s.Instances)),
		}
	}
	lost, slow := one(model.KillFault), one(model.LatencyFault)
	lost.Duration = new(*timeToMeet(s.TimeToReady(), rate) - s.TimeToReady())
	slow.On, slow.Delay = model.OnAnswers, model.Distribution{Mean: model.Amount{Value: slowness}}
	p.rideThrough(s.Name+": instance lost", lost, *lost.Duration+s.TimeToReady())
	p.planScaledIn(s, lost)
	p.rideThrough(s.Name+": instance hung", one(model.PauseFault), 0)
	p.rideThrough(s.Name+": instance slow", slow, 0)
	p.rideThrough(s.Name+": instance failing", one(model.ErrorsFault), 0)
	rollout := model.Fault{Kind: model.RolloutFault, Service: s.Name}
	length := timeToRollOut(s, &rollout)
	p.rideThrough(s.Name+": rollout", rollout, length).mayGoUnmet = length < *timeToMeet(0, rate)
	p.recoverFrom(s.Name+": stall", model.Fault{
		Kind: model.PauseFault, Service: s.Name, Duration: timeToMeet(stallTime, rate),
	})
	if slices.ContainsFunc(s.Operations, func(o model.Operation) bool { return o.Cache != nil }) {
		p.recoverFrom(s.Name+": cache emptied",
			model.Fault{Kind: model.KillFault, Service: s.Name, Duration: new(model.Duration)})
	}
}

// planScaledIn loses an instance once an autoscaler has had the time to remove those that the load does not need. A
// cluster spends its days at that size, and the other scenarios are over before it is reached.
func (p *planner) planScaledIn(s *model.Service, lost model.Fault) {
	a := s.Autoscaler
	if a == nil || a.Min >= *s.Instances || a.ToZero != nil {
		return
	}
	hold, interval := cmp.Or(a.Hold, new(300*second)), *cmp.Or(a.Interval, new(15*second)) // as in Kubernetes
	if a.Behavior != nil && a.Behavior.ScaleDown != nil {
		hold = cmp.Or(a.Behavior.ScaleDown.Window, hold)
	}
	later := *p
	later.start = p.calm.Peak(max(a.Start+*hold+3*interval, p.calm.Meta.Warmup)+lead, faultTime)
	end := later.start + faultTime
	if p.calm.Lasting(end).Requests(later.start, end, func(*model.Generator) bool { return true }) > 0 {
		later.rideThrough(s.Name+": instance lost after scale-in", lost, *lost.Duration+s.TimeToReady())
		p.tests = later.tests
	}
}

func timeToRollOut(s *model.Service, f *model.Fault) model.Duration {
	const longest = 30 * 60
	strategy, n := s.StrategyFor(f), *s.Instances
	surge, unavailable := strategy.Bounds(n)
	step := s.TimeToReady() + strategy.MinReady + *cmp.Or(s.PreStop, new(model.Duration))
	steps := math.Ceil(float64(n) / float64(surge+unavailable))
	return model.Seconds(min(steps*step.Seconds()+cmp.Or(s.Cold, new(model.Cold)).Duration.Seconds(), longest))
}

// planFallbacks loses and slows each dependency that has a fallback, other than a cache. Where all calls to a service
// have one, that is the service itself.
func (p *planner) planFallbacks(rates map[string]float64) {
	type link struct{ from, to string }
	var links []link
	covered, bare := map[link][]model.Fault{}, map[string]bool{}
	for i := range p.Experiment.Generators {
		bare[p.Experiment.Generators[i].Service] = true
	}
	graph := model.NewCallGraph(p.Architecture)
	for i, from := range graph.Targets {
		model.WalkDependencies(graph.Operations[i].Dependencies, func(d *model.Dependency) {
			l := link{from.Service, d.Service}
			switch {
			case !d.IsCall() || rates[l.from] == 0 || rates[l.to] == 0:
			case d.Fallback == nil || d.Async || graph.Operation(d.Target).Cache != nil:
				bare[d.Service] = true
			default:
				if covered[l] == nil {
					links = append(links, l)
				}
				covered[l] = append(covered[l], model.Fault{
					Service: d.Service, Operation: d.Operation, Peer: from.Service, PeerOperation: from.Operation,
				})
			}
		})
	}
	whole := map[string]bool{}
	for _, l := range links {
		switch length := timeToMeet(faultTime, rates[l.to]); {
		case bare[l.to]:
			p.degrade(l.from+" to "+l.to, model.ErrorsFault, length, covered[l])
		case !whole[l.to]:
			whole[l.to] = true
			p.degrade(l.to, model.KillFault, length, []model.Fault{{Service: l.to}})
		}
	}
}

// degrade plans the two scenarios of a dependency with a fallback, in which a degraded answer is the aim.
func (p *planner) degrade(name, loss string, length *model.Duration, targets []model.Fault) {
	targets = slices.CompactFunc(targets, func(a, b model.Fault) bool {
		return a.Operation == b.Operation && a.PeerOperation == b.PeerOperation
	})
	for _, kind := range []string{loss, model.LatencyFault} {
		faults, title := slices.Clone(targets), name+": lost"
		for i := range faults {
			f := &faults[i]
			f.Kind, f.Duration, f.Name = kind, length, name
			if kind == model.LatencyFault {
				f.On, f.Delay = model.OnAnswers, model.Distribution{Mean: model.Amount{Value: slowness}}
				title = name + ": slow"
			}
		}
		back := p.Architecture.Service(faults[0].Service).TimeToReady()
		t := p.rideThrough(title, faults[0], *length+2*back)
		for _, f := range faults[1:] {
			f.Time = p.start
			t.Experiment.Faults = append(t.Experiment.Faults, f)
		}
		// As one step, they have tested something once any of them has met a call.
		t.Experiment.Steps = []model.Step{{Name: name, Time: p.start, Duration: *length}}
		for i := range t.Experiment.Objectives {
			o := &t.Experiment.Objectives[i]
			o.AllowDegraded = o.IsOfTime()
			if o.Metric == model.Success {
				o.Metric = model.Availability
			}
			if kind == model.KillFault && o.Metric == model.Recovery && o.Max != nil { // from when it is back
				o.Max = new(*o.Max + model.Bound(back.Seconds()))
			}
		}
	}
}

// planSites drains the nodes and loses the zones that hold a service which gets calls.
func (p *planner) planSites(rates map[string]float64) {
	a := p.Architecture
	var nodes, zones []string
	slowest := model.Duration(0)
	for i, sites := range a.Sites() {
		s := &a.Services[i]
		if rates[s.Name] == 0 {
			continue
		}
		for _, site := range sites[:min(len(sites), *s.Instances)] {
			if site.Name != "" && len(nodes) < mostNodes && !slices.Contains(nodes, site.Name) {
				nodes = append(nodes, site.Name)
			}
			if site.Zone != "" && !slices.Contains(zones, site.Zone) {
				zones = append(zones, site.Zone)
			}
		}
		slowest = max(slowest, s.TimeToReady())
	}
	slices.Sort(nodes)
	slices.Sort(zones)
	for _, node := range nodes {
		if len(a.Nodes) > 1 {
			p.rideThrough("node "+node+": drained", model.Fault{Kind: model.DrainFault, Node: node},
				2*slowest+faultTime)
		}
	}
	for _, zone := range zones {
		if len(a.AllZones()) > 1 {
			p.rideThrough("zone "+zone+": lost",
				model.Fault{Kind: model.KillFault, Zone: zone, Duration: new(zoneTime)}, 0)
		}
	}
}
