package flink

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/flink/scenario"
	"github.com/misim/misim/model/internal/doc"
)

// A reader translates one file into one Scenario.
type reader struct {
	*doc.Log
	scenario *scenario.Scenario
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

// is reports whether n spells one of the words.
func is(n *doc.Node, words ...string) bool {
	text := doc.Fold(n.String())
	return slices.ContainsFunc(words, func(word string) bool { return doc.Fold(word) == text })
}

// entries returns the named objects in n.
func (r *reader) entries(n *doc.Node) []*doc.Node {
	if !n.IsSet() {
		return nil
	}
	if n.Kind != doc.Map {
		r.errorf(n, "expected an object with a key for each name")
		return nil
	}
	return n.Items
}

// some returns the items of a list that must not be empty.
func (r *reader) some(n *doc.Node) []*doc.Node {
	if n.IsSet() && len(n.Elements()) == 0 {
		r.errorf(n, "the list is empty")
	}
	return r.items(n)
}

// items returns those of a list, and refuses nulls.
func (r *reader) items(n *doc.Node) []*doc.Node {
	return slices.DeleteFunc(slices.Clone(n.Elements()), func(item *doc.Node) bool {
		if !item.IsSet() {
			r.errorf(item, "expected an object, found null")
		}
		return !item.IsSet()
	})
}

var versionTag = lazy.Regexp(`(?:^|:)v?(\d{1,3})\.(\d{1,3})[^:/]*$`)

// version finds the release line in an image's tag or a bare version.
func (r *reader) version(image string, otherwise scenario.Version) scenario.Version {
	name, _, _ := strings.Cut(image, "@")
	match := versionTag().FindStringSubmatch(strings.TrimSpace(name))
	if match == nil {
		if image != "" {
			r.note(fmt.Sprintf("The image %q names no version of Flink, so it gets the defaults of %s.",
				image, otherwise))
		}
		return otherwise
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return scenario.Version{Major: major, Minor: minor}
}

func (r *reader) resize(ref scenario.TopicRef, records int64) {
	if topic := r.topic(ref); topic != nil {
		topic.Records = records
	}
}

// topic returns nil unless the scenario has declared it.
func (r *reader) topic(ref scenario.TopicRef) *scenario.Topic {
	if ref.Cluster >= len(r.scenario.Kafka) {
		return nil
	}
	topics := r.scenario.Kafka[ref.Cluster].Topics
	if i := slices.IndexFunc(topics, func(t scenario.Topic) bool { return t.Name == ref.Name }); i >= 0 {
		return &topics[i]
	}
	return nil
}

// number returns a setter of i that refuses what is out of range.
func (r *reader) number(i *int, least, most int) func(*doc.Node) {
	return func(n *doc.Node) { *i = within(r, n, decode[int](r, n), least, most) }
}

// place names a step, given its index.
func place(phase string, step int) string { return fmt.Sprintf("%s, step %d", phase, step+1) }
