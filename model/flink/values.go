package flink

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/doc"
)

const day = 24 * time.Hour

// Limits, each refused while loading.
const (
	maxSteps       = 100_000
	maxWaiting     = 30 * day // of all steps together: a job checkpoints all the while
	maxTime        = 1000 * day
	maxCheckpoints = 50_000_000 // of all subtasks together
	maxRecords     = 1_000_000_000_000
	maxParallelism = 1024
	maxPartitions  = 10_000
	maxProcesses   = 1000
	// MaxRuns is the most timings that one scenario is tried with.
	MaxRuns = 1_000_000
)

// A period is a positive time with a unit, as the v1 format writes it.
type period time.Duration

func (p *period) UnmarshalText(text []byte) error {
	if _, bare := doc.Number(string(text)); bare {
		return fmt.Errorf(`%s needs a unit, as in "%[1]sms" or "%[1]ss"`, text)
	}
	d, err := parseTime(string(text))
	if err == nil && d == 0 {
		err = fmt.Errorf("expected a time above 0, found %q", text)
	}
	*p = period(d)
	return err
}

func (p period) std() time.Duration { return time.Duration(p) }

// millis is a time whose unit is milliseconds unless it states one, as in Flink's and Kafka's settings.
type millis time.Duration

func (m *millis) UnmarshalText(text []byte) error {
	d, err := parseTime(string(text))
	*m = millis(d)
	return err
}

func parseTime(text string) (time.Duration, error) {
	digits := strings.TrimRight(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz ")
	var unit time.Duration
	switch strings.TrimSpace(strings.ToLower(text)[len(digits):]) {
	case "", "ms", "milli", "millis", "millisecond", "milliseconds":
		unit = time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		unit = time.Second
	case "m", "min", "minute", "minutes":
		unit = time.Minute
	case "h", "hour", "hours":
		unit = time.Hour
	case "d", "day", "days":
		unit = day
	}
	x, ok := doc.Number(digits)
	switch {
	case !ok || unit == 0 || x < 0:
		return 0, fmt.Errorf(`expected a time such as "250ms" or "2m", found %q`, text)
	case x*float64(unit) > float64(maxTime):
		return 0, fmt.Errorf("%s is longer than the limit of %d days", text, maxTime/day)
	}
	return model.Seconds(x * unit.Seconds()).Std(), nil
}

// A reader translates one file into one Scenario.
type reader struct {
	*doc.Log
	scenario *Scenario
	settings []*doc.Node // from the command line, each under its name
}

func (r *reader) errorf(n *doc.Node, format string, args ...any) {
	// What failed to decode is zero, which is no news.
	p := r.Problem(n, fmt.Sprintf(format, args...))
	if r.Full() || !slices.ContainsFunc(r.Errors, func(old doc.Problem) bool {
		return old.File == p.File && old.Line == p.Line && old.Path == p.Path
	}) {
		r.Errors = append(r.Errors, p)
	}
}

func (r *reader) unknown(n *doc.Node, what, name string, known []string) {
	r.errorf(n, "there is no %s %q%s", what, name, doc.Suggest(name, known))
}

func (r *reader) note(text string) {
	if !slices.Contains(r.scenario.Notes, text) {
		r.scenario.Notes = append(r.scenario.Notes, text)
	}
}

// decode reads n into a new T. Unknown keys are errors, as they are for the real runner.
func decode[T any](r *reader, n *doc.Node) T {
	var value T
	doc.Unmarshal(r.Log, n, &value, doc.RefuseUnknown)
	return value
}

// at returns the entry of n under key, or n itself, so that an error about an absent key has a line.
func at(n *doc.Node, key string) *doc.Node {
	if entry := n.Get(key); entry != nil {
		return entry
	}
	return n
}

// within refuses a number outside its range, and returns the nearest one inside.
func within[N int | int64](r *reader, n *doc.Node, value, least, most N) N {
	if value < least || value > most {
		r.errorf(n, "expected a number from %d to %d, found %d", least, most, value)
	}
	return min(max(value, least), most)
}

// need refuses an object that lacks one of the keys.
func (r *reader) need(n *doc.Node, keys ...string) {
	for _, key := range keys {
		if n.IsSet() && !n.Get(key).IsSet() {
			r.Error(n, fmt.Sprintf("%q is missing", key))
		}
	}
}

// word returns the allowed word that n spells.
func (r *reader) word(n *doc.Node, allowed ...string) string {
	i := slices.IndexFunc(allowed, func(word string) bool { return is(n, word) })
	if i < 0 {
		r.errorf(n, "unknown value %q%s", n.String(), doc.Suggest(n.String(), allowed))
	}
	return allowed[max(i, 0)]
}

func is(n *doc.Node, word string) bool { return doc.Fold(n.String()) == doc.Fold(word) }

var versionTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|:)v?(\d{1,3})\.(\d{1,3})[^:/]*$`) })

// version finds the release line in an image's tag or a bare version.
func (r *reader) version(image string, otherwise Version) Version {
	name, _, _ := strings.Cut(image, "@")
	match := versionTag().FindStringSubmatch(strings.TrimSpace(name))
	if match == nil {
		if image != "" {
			r.note(fmt.Sprintf("The image %q names no version of Flink, so it gets the defaults of %s.", image, otherwise))
		}
		return otherwise
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return Version{major, minor}
}

// checkLength refuses steps that, with their loops written out, are too many or wait too long.
func (r *reader) checkLength(n *doc.Node) {
	steps, waiting := measure(r.scenario.Steps)
	if steps > maxSteps {
		r.errorf(n, "the loops expand to more than the limit of %d steps", maxSteps)
	} else if waiting > maxWaiting.Seconds() {
		r.errorf(n, "the steps wait for longer than the limit of %d days", maxWaiting/day)
	}
}

// checkWork refuses a job whose input takes too many checkpoints, which is what a simulation spends its time on.
func (r *reader) checkWork(n *doc.Node, j *Job) {
	input := r.topic(j.Source)
	if input == nil {
		return
	}
	seconds := float64(input.Records) * j.Delay.Seconds() / float64(min(j.Parallelism, input.Partitions))
	if input.Rate > 0 {
		seconds = max(seconds, float64(input.Records/input.Rate))
	}
	if j.Bounded {
		seconds = min(seconds, (r.scenario.CompletionTimeout + maxWaiting).Seconds())
	}
	if cycle := max(cmp.Or(j.Checkpoints.Interval, time.Second), j.Delay); seconds/cycle.Seconds()*float64(j.Parallelism) > maxCheckpoints {
		r.errorf(n, "the job's subtasks would take more than the limit of %d checkpoints; "+
			"give it fewer records, a shorter sleep or a longer checkpoint interval", maxCheckpoints)
	}
}

func measure(steps []Step) (count, seconds float64) {
	for _, step := range steps {
		count++
		switch a := step.Action.(type) {
		case Loop:
			inner, waiting := measure(a.Steps)
			count, seconds = count+float64(a.Times)*max(inner, 1)-1, seconds+float64(a.Times)*waiting
		case Wait:
			seconds += a.For.Seconds()
		case Outage:
			seconds += a.For.Seconds()
		case NetworkFault:
			seconds += a.For.Seconds()
		}
	}
	return count, seconds
}
