package keys

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/misim/misim/model/internal/doc"
)

// Notes gathers warnings, and gives one for each file and topic.
type Notes struct {
	// Mentions holds each time that an item was told of.
	Mentions []Mention

	groups []*group
	index  map[[2]string]*group
}

// A Mention is an item at its place.
type Mention struct {
	Place *doc.Node
	Item  string
}

type group struct {
	file, topic string
	lines       map[string]int // of the first mention of each item
}

// Add tells of an item, which may be "", at a place.
func (n *Notes) Add(place *doc.Node, topic, item string) {
	n.Mentions = append(n.Mentions, Mention{place, item})
	if n.index == nil {
		n.index = map[[2]string]*group{}
	}
	g := n.index[[2]string{place.File, topic}]
	if g == nil {
		g = &group{place.File, topic, map[string]int{}}
		n.groups, n.index[[2]string{place.File, topic}] = append(n.groups, g), g
	}
	if _, isKnown := g.lines[item]; !isKnown {
		g.lines[item] = place.Line
	}
}

// LineOf returns an item for something that has no name but its line.
func LineOf(line int) string { return fmt.Sprint("line ", line) }

// Warnings returns them in the order in which they came up.
func (n *Notes) Warnings() (warnings doc.Problems) {
	for _, g := range n.groups {
		var items []string
		for item := range g.lines {
			items = append(items, item)
		}
		slices.SortFunc(items, func(a, b string) int { return cmp.Or(g.lines[a]-g.lines[b], cmp.Compare(a, b)) })
		first := g.lines[items[0]]
		for i, item := range items {
			if g.lines[item] != first && item != LineOf(g.lines[item]) {
				items[i] = fmt.Sprintf("%s (line %d)", item, g.lines[item])
			}
		}
		message := strings.TrimSuffix(g.topic+": "+strings.Join(items, ", "), ": ")
		warnings = append(warnings, doc.Problem{File: g.file, Line: first, Message: message})
	}
	return warnings
}

// How far a value has been read. The keys of one that is entered count each for itself.
const (
	entered = iota + 1
	skipped
)

// A Reader remembers what has been read of the objects that it opened.
type Reader struct {
	Notes
	Errors doc.Problems

	state  map[*doc.Node]int
	opened []opened
}

type opened struct {
	object *doc.Node
	kind   string
}

// Open begins to read an object, which warnings will call by its kind.
func (r *Reader) Open(object *doc.Node, kind string) Value {
	if r.state == nil {
		r.state = map[*doc.Node]int{}
	}
	r.state[object], r.opened = entered, append(r.opened, opened{object, kind})
	return Value{node: object, place: object, reader: r}
}

// NotRead returns the topic of the keys that are left of a kind of object.
func NotRead(kind string) string { return "not read of " + kind }

// Close notes the keys that were neither read nor skipped. It never repeats their values, which may be secret.
func (r *Reader) Close() {
	for _, o := range r.opened {
		r.noteUnread(o.object, o.kind, "")
	}
	r.opened = nil
}

func (r *Reader) noteUnread(n *doc.Node, kind, path string) {
	switch r.state[n] {
	case skipped:
	case entered:
		for _, item := range n.Items {
			r.noteUnread(item, kind, strings.Trim(path+"."+item.Key, "."))
		}
	default:
		if n.Text != "" || len(n.Items) > 0 {
			r.Add(n, NotRead(kind), shortPath(path))
		}
	}
}

// shortPath leaves out the keys that nearly all paths of a format begin with.
func shortPath(path string) string {
	for _, start := range []string{
		"spec.", "template.", "spec.", "static_resources.", "listeners.filter_chains.filters.", "typed_config.",
		"config.", "route_config.virtual_hosts.",
	} {
		path = strings.TrimPrefix(path, start)
	}
	return path
}
