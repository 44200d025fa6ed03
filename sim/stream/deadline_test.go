package stream

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/misim/misim/internal/slow"
)

// Without faults the job needs 3,000 × 10.02 ms, a deployment of 0.4 to 2.4 s and a last checkpoint: 30.5 to 32.7 s.
// Its leeway is the 2 s of that deployment and 3,000 × 20 µs.

func TestMissWithinTheAssumedTimesIsInconclusive(t *testing.T) {
	s := survey(t, setup{set: []string{"completion_timeout=31500ms"}}.plan(t), Options{})
	if s.Verdict != Inconclusive || s.Reason != nearMiss || s.Output.Distinct != 3000 {
		t.Fatalf("got %+v with %+v", s.Judgement, s.Output)
	}
	between(t, "leeway", s.Miss.Leeway.Seconds(), 2.05, 2.07)
	between(t, "timings", s.Runs.Passed+s.Runs.Inconclusive, 100, 100)
	between(t, "share of deployments above 1.4 s", s.Runs.Late.Share, 0.35, 0.7)
	between(t, "narrowest miss", s.Runs.Late.Least.Seconds(), 0, 0.2)
	between(t, "widest miss", s.Runs.Late.Most.Seconds(), 0.8, 1.4)
}

func TestMissBeyondTheAssumedTimesFailsWhereTheRunnerGivesUp(t *testing.T) {
	for _, s := range timings(t, setup{set: []string{"completion_timeout=20s"}}.plan(t), flaws{}, Fail, "job-completion-timeout") {
		between(t, "late", s.Miss.Late.Seconds(), 10.4, 13)
		between(t, "duration", s.Duration.Seconds(), 20, 20.01)
		o := s.Output
		between(t, "missing", o.Missing+int64(len(o.Lost)), 0, 0)
		between(t, "unread, after 17.6 to 19.6 s of reading", o.Unread, 1040, 1250)
		between(t, "open, of one checkpoint interval", o.Open, 0, perCheckpoint+10)
		between(t, "all ids", o.Distinct+o.Open+o.Unread, 3000, 3000)
	}
}

func TestJobThatIsStuckIsFollowedInVain(t *testing.T) {
	s := survey(t, setup{steps: []string{warmUp, killWorker}}.plan(t), Options{Runs: 5})
	if s.Verdict != Fail || !s.Miss.Unmet || s.Runs.Late.Unmet != 5 || !strings.HasSuffix(s.Message, "300 s more would not have been enough") {
		t.Errorf("got %+v, %+v and %+v", s.Judgement, s.Miss, s.Runs.Late)
	}
}

func TestEveryDeadlineCanBeMissedNarrowly(t *testing.T) {
	running := func(timeout string) string {
		return "await: {condition: {type: job-state, job: copy, state: RUNNING}, timeout: " + timeout + ", on_timeout: fail}"
	}
	savepoint := []string{warmUp, "savepoint_restore: {job: copy, timeout: 1s}"}
	for name, c := range map[string]struct {
		setup   setup
		verdict Verdict
		reason  string
	}{
		"await":               {setup{steps: []string{running("700ms")}}, Inconclusive, nearMiss},
		"await, far":          {setup{steps: []string{strings.Replace(running("1s"), "RUNNING", "FINISHED", 1)}}, Fail, "await.job-state.timeout"},
		"early savepoint":     {setup{steps: []string{wait("700ms"), "savepoint: {job: copy}"}}, Inconclusive, nearMiss},
		"slow savepoint":      {setup{steps: savepoint, set: []string{"snapshotAsyncDelayMs=1000"}}, Inconclusive, nearMiss},
		"slow savepoint, far": {setup{steps: savepoint, set: []string{"snapshotAsyncDelayMs=4000"}}, Fail, "savepoint.failed"},
		"near, then far":      {setup{steps: []string{running("700ms")}, set: []string{"completion_timeout=1s"}}, Fail, "job-completion-timeout"},
	} {
		if s := survey(t, c.setup.plan(t), Options{}); s.Verdict != c.verdict || !strings.HasSuffix(s.Reason, c.reason) || s.Miss == nil {
			t.Errorf("%s: got %+v and %+v", name, s.Judgement, s.Miss)
		}
	}
}

func TestNearMissHidesNoLoss(t *testing.T) {
	const hasty = "await: {condition: {type: job-state, job: copy, state: RUNNING}, timeout: 700ms, on_timeout: fail}"
	plan := setup{steps: slices.Concat([]string{hasty}, killBeforeCommit), set: []string{"transaction_timeout=1m"}}.plan(t)
	s := survey(t, plan, Options{})
	between(t, "failed", s.Runs.Failed, 100, 100)
	between(t, "late, with a deployment above 0.7 s", s.Runs.Late.Count, 70, 97)
	between(t, "missing", s.Output.Missing, perCheckpoint-1, perCheckpoint+1)
}

func TestLostRecordsAreMissingThoughTheJobIsLate(t *testing.T) {
	plan := setup{steps: killBeforeCommit, set: []string{"transaction_timeout=1m", "records=100000", "completion_timeout=3m"}}.plan(t)
	for _, s := range timings(t, plan, flaws{}, Fail, "job-completion-timeout") {
		between(t, "missing", s.Output.Missing, perCheckpoint-1, perCheckpoint+1)
		blamed(t, s.Output.Lost, s.Output.Missing, "transaction timeout")
	}
}

// About one timing in seven loses records.
func TestRareLossFailsWhateverTheFirstSeed(t *testing.T) {
	plan := load(t, example("long-outage.yaml"), "transaction_timeout=1m")
	for seed := range int64(5) {
		s := survey(t, plan, Options{Seed: 1000 * seed})
		if again := run(t, plan, Options{Seed: s.Seed}); s.Verdict != Fail || !reflect.DeepEqual(again.Output, s.Output) {
			t.Errorf("from seed %d: got %+v with %+v, and alone %+v", 1000*seed, s.Judgement, s.Output, again.Output)
		}
	}
}

func TestLargeScenarioGetsFewerTimingsAndSaysSo(t *testing.T) {
	slow.Skip(t)
	s := survey(t, large(t, "4000000"), Options{})
	between(t, "timings", s.Runs.Count, 2, 99)
	if !strings.Contains(strings.Join(s.Notes, ""), "--runs N tries more") {
		t.Errorf("the notes are %q", s.Notes)
	}
	between(t, "timings that the file asks for", survey(t, parse(t, setup{}.yaml()+"runs: 150"), Options{}).Runs.Count, 150, 150)
}

func TestExpectedHarmIsInTheVerdict(t *testing.T) {
	// 5 s of records at 10.02 ms.
	if s := run(t, load(t, example("lost-commit.yaml")), Options{}); !strings.HasSuffix(s.Message, "(candidate) loses 499 records, as expected") ||
		!strings.HasPrefix(s.Scenarios[1].Message, "it loses 499 records, as expected") {
		t.Errorf("got %q and %q", s.Message, s.Scenarios[1].Message)
	}
}
