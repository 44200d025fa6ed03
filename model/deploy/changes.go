package deploy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/internal/doc"
)

const changed = "changed: "

// A fact is something in the files that bears on resilience, and that leaves no trace in the model.
type fact struct {
	// subject is a service, an object or a file. Facts are the same if they have the same subject and value.
	subject, value string
	place          *doc.Node
	// ifNew and ifGone say what is wrong if only today's files have it, or only the base's. "" is nothing.
	ifNew, ifGone string
}

// changesFrom returns a gap for each fact that has come or gone. Services that only one side has are left out.
func (l *layer) changesFrom(base *layer) (gaps []Gap) {
	now, before := l.facts(base), base.facts(l)
	add := func(g Gap) {
		if g.Message != "" && !slices.ContainsFunc(gaps, g.isLike) {
			gaps = append(gaps, g)
		}
	}
	for _, f := range onlyIn(now, before) {
		add(gapAt(f.place, changed+f.subject, f.ifNew))
	}
	for _, f := range onlyIn(before, now) {
		if !slices.ContainsFunc(gaps, (&Gap{Name: changed + f.subject, Message: f.ifNew}).isLike) {
			add(Gap{Name: changed + f.subject, Message: f.ifGone})
		}
	}
	return gaps
}

func onlyIn(facts, others []fact) []fact {
	has := map[[2]string]bool{}
	for _, f := range others {
		has[[2]string{f.subject, f.value}] = true
	}
	return slices.DeleteFunc(slices.Clone(facts), func(f fact) bool { return has[[2]string{f.subject, f.value}] })
}

func (l *layer) facts(other *layer) []fact {
	facts := l.unreadFacts(other)
	for _, s := range l.services {
		if other.byName[s.name] != nil {
			facts = slices.Concat(facts, l.workloadFacts(s), l.routeFacts(s))
		}
	}
	return facts
}

func (l *layer) workloadFacts(s *service) (facts []fact) {
	for _, w := range s.workloads {
		facts = append(facts, fact{s.name + " workload", w.Namespace, w.Object, "",
			"it is gone, or in another namespace"})
		for _, h := range w.Handlers {
			facts = append(facts, fact{s.name + " probe", h.Key + digest(h.Node), h.Node,
				"a probe asks something new, and the model cannot tell whether the code answers it", ""})
		}
	}
	for _, k := range l.manifests.ServicesOf(s.name, s.behind) {
		subject, address := s.name+" Service", k.Name+"."+k.Namespace
		facts = append(facts, fact{subject, address, k.Place, "", "Service " + k.Name + " is gone, has moved, or " +
			"no longer selects it"})
		for _, p := range k.Ports {
			facts = append(facts, fact{subject, address + ":" + p.Number, p.Place, "",
				"it no longer answers at " + k.Name + ":" + p.Number})
			if s.behind != nil && !reaches(k, p) {
				facts = append(facts, fact{subject, address + ">" + p.Target, p.Place, strayPort(k, p), ""})
			}
		}
	}
	return facts
}

// routeFacts gives the conditions under which requests reach a service through a gateway. A model's users reach it
// anyway.
func (l *layer) routeFacts(s *service) (facts []fact) {
	for _, t := range s.tables {
		for _, r := range t.Routes {
			if t.Gateways == nil || l.destinationOf(t, r, s) == nil {
				continue
			}
			value := strings.Join(t.Gateways, ",") + digest(r.Place.Get("match", "matches"))
			facts = append(facts, fact{s.name + " route", value, r.Place, "",
				"a route to it in " + t.Name + " is gone, or has other gateways or conditions"})
		}
	}
	return facts
}

// unreadFacts gives what the warnings name as not read, but for jobs and for workloads outside either model.
func (l *layer) unreadFacts(other *layer) (facts []fact) {
	titles := map[*doc.Node]string{} // "" for what does not count
	for _, o := range l.objects {
		title := kubernetes.Title(o)
		if o.Kind == "job" || o.Kind == "cronjob" {
			title = ""
		}
		claim(titles, o.Node, title)
	}
	for _, w := range l.manifests.Workloads {
		title := ""
		for _, s := range l.byWorkload[w] {
			if other.byName[s.name] != nil {
				title = s.name + " workload"
			}
		}
		claim(titles, w.Object, title)
	}
	for _, m := range l.unread {
		subject, isInObject := titles[m.Place]
		if !isInObject && m.Place.IsSet() {
			subject = filepath.Base(m.Place.File)
		}
		what := cmp.Or(m.Item, subject)
		if what == subject {
			what = "it"
		}
		if subject != "" {
			facts = append(facts, fact{subject, m.Item + digest(m.Place), m.Place,
				what + " is new or has changed, and is not simulated", what + " is gone, and was not simulated"})
		}
	}
	return facts
}

// claim gives all nodes of an object its title.
func claim(titles map[*doc.Node]string, n *doc.Node, title string) {
	titles[n] = title
	for _, item := range n.Items {
		claim(titles, item, title)
	}
}

// digest returns what a value says, in any order of its keys, and without those that change with each release.
func digest(n *doc.Node) string {
	if n == nil {
		return ""
	}
	var parts []string
	for _, item := range n.Items {
		isHeader := n.Get("kind").IsSet() && slices.Contains([]string{"apiVersion", "metadata", "status"}, item.Key)
		if item.Key != "image" && !isHeader {
			parts = append(parts, item.Key+":"+digest(item))
		}
	}
	if n.Kind == doc.Map {
		slices.Sort(parts)
	}
	return strconv.Quote(n.Text) + "{" + strings.Join(parts, ",") + "}"
}
