package deploy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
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
	for _, g := range slices.Concat(l.addressChanges(base), l.requestChanges(base)) {
		add(g)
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
	// Stating the one namespace that all were applied to moves nothing.
	home, hasHome := l.home()
	if otherHome, hasOther := other.home(); !hasHome || !hasOther || otherHome != "" {
		home = ""
	}
	for _, s := range l.services {
		if other.byName[s.name] != nil {
			facts = append(facts, slices.Concat(l.workloadFacts(s, home), l.startFacts(s, other), l.routeFacts(s))...)
		}
	}
	return facts
}

// home returns the namespace of the model's workloads, and whether they all have the same.
func (l *layer) home() (namespace string, isShared bool) {
	namespaces := map[string]bool{}
	for w := range l.byWorkload {
		namespace, namespaces[w.Namespace] = w.Namespace, true
	}
	return namespace, len(namespaces) == 1
}

// startFacts gives what decides whether a service's pods come up.
func (l *layer) startFacts(s *service, other *layer) (facts []fact) {
	const newCommand = "it runs another command, and the model cannot tell whether that serves"
	for _, w := range s.workloads {
		command := w.Main.Get("command")
		facts = append(facts, fact{s.name + " workload", "command" + digest(command), cmp.Or(command, w.Object),
			newCommand, ""})
		for _, n := range w.Needs {
			if l.manifests.Meet(w, n) == nil && (l.manifests.Keeps(n.Kind) || other.manifests.Keeps(n.Kind)) {
				facts = append(facts, fact{s.name + " workload", n.Kind + " " + n.Name, n.Place,
					"its pods need " + n.Kind + " " + n.Name + ", which is not in the files", ""})
			}
		}
	}
	return facts
}

// requestChanges finds pods that ask for ten times what they did and more than any other, as after a slip in a unit.
func (l *layer) requestChanges(base *layer) (gaps []Gap) {
	var most [2]float64
	for _, w := range base.manifests.Workloads {
		most = [2]float64{max(most[0], w.Requests()[0]), max(most[1], w.Requests()[1])}
	}
	for _, s := range l.services {
		old := base.byName[s.name]
		if old == nil || old.workloads == nil || s.workloads == nil {
			continue
		}
		now, before := s.workloads[0].Requests(), old.workloads[0].Requests()
		for i, resource := range []string{"CPU", "memory"} {
			isSimulated := i == 0 && l.architecture.Get("nodes").IsSet()
			if !isSimulated && before[i] > 0 && now[i] >= 10*before[i] && now[i] > most[i] {
				gaps = append(gaps, gapAt(s.workloads[0].Object, changed+s.name+" workload",
					"it requests ten times the "+resource+" or more, and nothing shows that a node has room"))
			}
		}
	}
	return gaps
}

// workloadFacts takes the namespace that counts as none.
func (l *layer) workloadFacts(s *service, home string) (facts []fact) {
	stated := func(namespace string) string {
		if namespace == home {
			return ""
		}
		return namespace
	}
	for _, w := range s.workloads {
		facts = append(facts, fact{s.name + " workload", stated(w.Namespace), w.Object, "",
			"it is gone, or in another namespace"})
		for _, h := range w.Handlers {
			facts = append(facts, fact{s.name + " probe", h.Key + digest(w.Question(h)), h.Node,
				"a probe asks something new, and the model cannot tell whether the code answers it", ""})
		}
	}
	for _, k := range l.manifests.ServicesOf(s.name, s.behind) {
		subject, address := s.name+" Service", k.Name+"."+stated(k.Namespace)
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

// unreadFacts gives what the warnings name as not read, but for jobs, and for workloads and Services outside the
// models.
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
	for _, k := range l.manifests.Services {
		aliased, _ := l.serviceNamed(route.Host{Name: k.Alias, Namespace: k.Namespace}, "") // addresses follow it
		if aliased != nil || !l.isModelled(k) && l.byStem[kube.Stem(k.Name)] == nil {
			claim(titles, k.Place, "")
		}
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
