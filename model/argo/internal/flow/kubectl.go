package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo/internal/chaos"
	"github.com/misim/misim/model/argo/internal/shell"
)

// A command is the command line of kubectl.
type command struct {
	verb  string
	words []string
	flags map[string][]string
}

func parseCommand(args []string) *command {
	c := &command{flags: map[string][]string{}}
	short := map[string]string{"f": "filename", "l": "selector", "n": "namespace", "o": "output", "p": "patch", "k": "kustomize", "c": "container"}
	const valued = " filename selector namespace output patch kustomize container type for timeout replicas context kubeconfig grace-period field-selector "
	for i := 1; i < len(args); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "-") || name == "":
			c.words = append(c.words, args[i])
			continue
		case args[i][1] != '-' && len(name) > 1: // as in -lapp=a
			name, value, joined = args[i][1:2], args[i][2:], true
		}
		if name = cmp.Or(short[name], name); !joined && strings.Contains(valued, " "+name+" ") && i+1 < len(args) {
			i++
			value = args[i]
		}
		c.flags[name] = append(c.flags[name], value)
	}
	if len(c.words) > 0 {
		c.verb, c.words = c.words[0], c.words[1:]
	}
	return c
}

func (c *command) flag(name string) string { return strings.Join(c.flags[name], ",") }

// query returns the objects that the command names, as "KIND NAME..." or "KIND/NAME...".
func (c *command) query() query {
	q := query{labels: c.flag("selector")}
	for _, word := range c.words {
		switch kind, name, paired := strings.Cut(word, "/"); {
		case strings.Contains(word, "="): // an annotation
		case paired:
			q.kinds, q.names = append(q.kinds, kind), append(q.names, name)
		case q.kinds == nil:
			q.kinds = chaos.List(word)
		default:
			q.names = append(q.names, word)
		}
	}
	return q
}

// kubectl plays a call of kubectl, and returns when it ends.
func (p *pod) kubectl(call *shell.Call) time.Duration {
	c := parseCommand(call.Args)
	if c.flags["dry-run"] != nil && c.flag("dry-run") != "none" {
		return p.now
	}
	switch c.verb {
	case "apply", "create", "replace":
		p.apply(c, call)
	case "delete":
		p.stop(p.concerned(c, call))
		p.disrupt(c)
	case "patch", "annotate":
		if change := c.flag("patch") + strings.Join(c.words, " "); strings.Contains(change, "stop") || strings.Contains(change, pauseAnnotation) {
			p.stop(p.concerned(c, call))
		} else {
			p.log.Warn(p.place, shell.NotModelled("kubectl "+c.verb))
		}
	case "wait":
		if awaitsEnd(c.flag("for")) {
			timeout, err := time.ParseDuration(cmp.Or(c.flag("timeout"), "30s"))
			if err != nil || timeout < 0 {
				timeout = chaos.Forever
			}
			return p.await(p.concerned(c, call), min(timeout, chaos.Forever))
		}
	case "get", "describe":
		if call.Polled {
			return p.await(p.concerned(c, call), chaos.Forever)
		}
	case "logs", "version", "config", "top", "cluster-info", "auth":
	default:
		if !p.disrupt(c) {
			p.log.Warn(p.place, shell.NotModelled("kubectl "+c.verb))
		}
	}
	return p.now
}

func (p *pod) apply(c *command, call *shell.Call) {
	if c.flags["filename"] == nil {
		p.log.Warn(p.place, shell.NotModelled(strings.Join(call.Args[:min(len(call.Args), 3)], " ")))
	}
	for _, file := range chaos.List(c.flag("filename")) {
		objects, known := p.readManifests(call.Read(file))
		p.createAll(objects)
		switch lower := strings.ToLower(file); {
		case known:
		case strings.Contains(lower, "engine"):
			p.unmodelled(p.place, "ChaosEngine", file+" is not written in the workflow, and nothing is fetched")
		case !strings.Contains(lower, "hub.litmuschaos.io") && !strings.Contains(lower, "chaos-charts"): // these hold the stock defaults
			p.log.Warn(p.place, shell.NotModelled("what kubectl reads from "+file))
		}
	}
}

// concerned returns the running objects that a command names, by its arguments or by manifests.
func (p *pod) concerned(c *command, call *shell.Call) []*object {
	found := p.findObjects(c.query())
	for _, file := range chaos.List(c.flag("filename")) {
		objects, _ := p.readManifests(call.Read(file))
		found = append(found, p.actOn("get", objects)...)
	}
	return found
}

// disrupt notes the faults that kubectl makes by itself, and reports whether it knows the command.
func (p *pod) disrupt(c *command) bool {
	s := &chaos.Step{Place: p.place, Fault: "kubectl " + c.verb, Start: p.now, End: p.now}
	if c.verb == "rollout" && len(c.words) > 0 {
		s.Fault, c.words = s.Fault+" "+c.words[0], c.words[1:]
	}
	q := c.query()
	s.Target = chaos.Target{Pods: chaos.Selector{Text: strings.Join(q.names, ","), Workloads: q.names}, Incidental: true}
	if len(q.names) == 0 {
		s.Target.Pods = chaos.AllOf(chaos.ParseLabels(q.labels))
	}
	switch s.Fault {
	case "kubectl delete":
		if !slices.ContainsFunc(q.kinds, func(kind string) bool { return kind == "po" || kind == "pod" || kind == "pods" }) || c.flags["field-selector"] != nil {
			return true
		}
		if s.Fault += " pod"; len(q.names) > 0 {
			s.Target.Pods, s.Target.Count.Number = chaos.Selector{Text: "pod=" + s.Target.Pods.Text, Pods: q.names}, len(q.names)
		}
		s.Effects = []chaos.Effect{chaos.Kill(c.flags["force"] == nil && c.flag("grace-period") != "0")}
	case "kubectl rollout restart":
		s.Effects = []chaos.Effect{{Fault: model.Fault{Kind: model.RolloutFault, Duration: new(model.Duration)}}}
	case "kubectl drain":
		s.Target = chaos.Target{OnNodes: true, Nodes: c.words, Count: chaos.Count{Number: len(c.words)}, Incidental: true}
		s.Effects = []chaos.Effect{chaos.Kill(true)}
	case "kubectl scale":
		p.scale(s, c.flag("replicas"))
	default:
		return s.Fault == "kubectl rollout status"
	}
	if p.log.Spend(p.place, 1) {
		p.record(s)
	}
	return true
}

// scale makes a step hold a number of instances until the workload is scaled again.
func (p *pod) scale(s *chaos.Step, replicas string) {
	if last := p.scaled[s.Target.Text()]; last != nil {
		last.Stop(p.log, p.now)
	}
	n, err := strconv.Atoi(replicas)
	if err != nil || n < 0 || n > model.MaxInstances {
		s.Unmodelled = "its number of replicas is not known"
		return
	}
	s.End, s.Intensity, s.Effects = chaos.Forever, replicas+" replicas", []chaos.Effect{{Replicas: &n}}
	p.scaled[s.Target.Text()] = &chaos.Run{Steps: []*chaos.Step{s}}
}
