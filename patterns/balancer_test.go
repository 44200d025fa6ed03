package patterns_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/misim/misim/internal/property"
	"github.com/misim/misim/model"
	"github.com/misim/misim/patterns"
)

// Large fleets are ranked and small ones scanned. Both must follow the rule, as hosts come, go and are left out.
func TestCentralBalancersPickByTheirRuleAtAnySize(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{model.LeastOutstanding, model.CentralRoundRobin}).Draw(t, "balancer")
		hosts := newHosts(rapid.SampledFrom([]int{3, 31, 34, 70}).Draw(t, "hosts"))
		balancer, lastTurn := newBalancer(name, hosts), map[*patterns.Host]int{}
		var busy, gone []*patterns.Host
		for turn := 1; turn < 400; turn++ {
			offered, some := hosts, rapid.IntRange(0, 999).Draw(t, "some")
			switch action := rapid.IntRange(0, 9).Draw(t, "action"); {
			case action == 9:
				come := &patterns.Host{Number: int32(100 + turn)}
				if len(gone) > 0 && some%2 == 0 {
					come, gone = gone[0], gone[1:]
				}
				hosts = append(hosts, come)
				slices.SortFunc(hosts, func(a, b *patterns.Host) int { return int(a.Number - b.Number) })
				balancer.Amend(hosts, []*patterns.Host{come})
				continue
			case action == 8 && len(hosts) > 1:
				gone = append(gone, hosts[some%len(hosts)])
				hosts = slices.Delete(hosts, some%len(hosts), some%len(hosts)+1)
				balancer.Amend(hosts, gone[len(gone)-1:])
				continue
			case action == 7 && len(hosts) > 1:
				offered = slices.Delete(slices.Clone(hosts), some%len(hosts), some%len(hosts)+1)
			case action >= 5 && len(busy) > 0:
				busy[some%len(busy)].Add(-1)
				busy = slices.Delete(busy, some%len(busy), some%len(busy)+1)
			}
			order := func(a, b *patterns.Host) int {
				if name == model.CentralRoundRobin {
					return lastTurn[a] - lastTurn[b]
				}
				return a.Open() - b.Open()
			}
			got := offered[balancer.Pick(offered, nil)]
			if best := slices.MinFunc(offered, order); order(got, best) != 0 {
				t.Fatalf("turn %d went to host %d of %d, not to %d", turn, slices.Index(offered, got), len(offered), slices.Index(offered, best))
			}
			got.Add(1)
			lastTurn[got], busy = turn, append(busy, got)
		}
	})
}

func newHosts(n int) (hosts []*patterns.Host) {
	for i := range int32(n) {
		hosts = append(hosts, &patterns.Host{Number: i})
	}
	return hosts
}

func newBalancer(name string, hosts []*patterns.Host) *patterns.Balancer {
	balancer := patterns.NewBalancer(name, rand.New(rand.NewPCG(1, 2)))
	balancer.Reset(hosts)
	return &balancer
}

func TestLeastOutstandingSpreadsItsTies(t *testing.T) {
	for _, n := range []int{3, 70} {
		hosts, picks := newHosts(n), make([]int, n)
		balancer := newBalancer(model.LeastOutstanding, hosts)
		for range 1000 * n {
			i := balancer.Pick(hosts, nil)
			hosts[i].Add(1)
			hosts[i].Add(-1)
			picks[i]++
		}
		if slices.Min(picks) < 900 || slices.Max(picks) > 1100 { // about four standard deviations
			t.Errorf("idle hosts got %v calls", picks)
		}
	}
}

func TestEachCallerHasARotationOfItsOwn(t *testing.T) {
	hosts, callers := newHosts(4), make([]patterns.Caller, 2)
	balancer := newBalancer(model.RoundRobin, hosts)
	var picks [2][4]int
	for turn := range 80 { // one rotation would give each caller only two of the hosts
		picks[turn%2][balancer.Pick(hosts, &callers[turn%2])]++
	}
	if even := [4]int{10, 10, 10, 10}; picks != [2][4]int{even, even} {
		t.Error(picks)
	}
}

func TestTwoChoicesSeesOnlyItsOwnCallersCalls(t *testing.T) {
	const calls = 10_000
	hosts := newHosts(2)
	balancer := newBalancer(model.TwoChoices, hosts)
	var waiting, other patterns.Caller
	hung := balancer.Pick(hosts, &waiting)
	hosts[hung].Add(1)
	// The caller that waits for the hung host calls it only if both draws fall on it.
	for caller, want := range map[*patterns.Caller]float64{&waiting: 0.25, &other: 0.5} {
		hits := 0.0
		for range calls {
			i := balancer.Pick(hosts, caller)
			caller.Done(hosts[i])
			if i == hung {
				hits++
			}
		}
		if math.Abs(hits/calls-want) > 0.02 {
			t.Errorf("%v of %d calls went to the hung host, want a share of %v", hits, calls, want)
		}
	}
}

func TestEvenGivesEachHostOneCallInEachRoundInAnyOrder(t *testing.T) {
	for _, n := range []int{3, 70} {
		hosts, firsts := newHosts(n), map[int]bool{}
		balancer := newBalancer(model.EvenCalls, hosts)
		for range 20 * n {
			var round []int
			for range n {
				round = append(round, balancer.Pick(hosts, nil))
			}
			firsts[round[0]] = true
			if slices.Sort(round); len(slices.Compact(round)) != n {
				t.Fatalf("a round among %d hosts reached %v", n, round)
			}
		}
		if len(firsts) != n {
			t.Errorf("only %d of %d hosts ever went first", len(firsts), n)
		}
	}
}

// Hosts work off their backlogs at their own pace, are given more, and lose some with a call that ends.
func TestUtilPicksTheLeastBacklogAtAnySize(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		hosts := newHosts(rapid.SampledFrom([]int{3, 31, 34, 70}).Draw(t, "hosts"))
		balancer, backlogs := newBalancer(model.LeastWork, hosts), make([]float64, len(hosts))
		work := rapid.Float64Range(0.1, 3).Draw(t, "work") * float64(len(hosts)) / 1000
		for now := time.Millisecond; now < time.Second; now += time.Millisecond {
			for i, h := range hosts {
				backlogs[i] = max(backlogs[i]-random.Float64()/1000, 0)
				if h.Open() > 0 && (backlogs[i] == 0 || random.IntN(500) == 0) {
					backlogs[i] /= 2
					h.Add(-1)
				}
			}
			i := balancer.PickByBacklog(now, hosts, func(i int) float64 { return backlogs[i] })
			if least := slices.Min(backlogs); backlogs[i] > least+1e-6 {
				t.Fatalf("at %v it picked a backlog of %v, not %v", now, backlogs[i], least)
			}
			hosts[i].Add(1)
			backlogs[i] += work * random.Float64()
		}
	})
}

func TestUtilSpreadsCallsOverManyIdleHostsAndAsksFewOfThem(t *testing.T) {
	hosts := newHosts(1000)
	balancer, picked, asked := newBalancer(model.LeastWork, hosts), make([]int, len(hosts)), 0
	for range 5 * len(hosts) {
		i := balancer.PickByBacklog(0, hosts, func(int) float64 { asked++; return 0 })
		hosts[i].Add(1)
		picked[i]++
	}
	if slices.Min(picked) != 5 || asked > 3*5*len(hosts) {
		t.Errorf("hosts got %d to %d calls, and were asked %d times", slices.Min(picked), slices.Max(picked), asked)
	}
}
