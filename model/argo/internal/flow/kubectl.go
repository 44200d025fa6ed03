package flow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/argo/internal/chaos"
	"github.com/misim/misim/model/argo/internal/harm"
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
	short := map[string]string{
		"f": "filename", "l": "selector", "n": "namespace",
		"o": "output", "p": "patch", "k": "kustomize", "c": "container",
	}
	const valued = " filename selector namespace output patch kustomize container type for timeout replicas " +
		"grace-period field-selector image from current-replicas field-manager patch-file pod-selector sort-by " +
		"template context kubeconfig cluster server s token user as request-timeout "
	for i := 1; i < len(args); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "-") || name == "":
			c.words = append(c.words, args[i])
			continue
		case args[i][1] != '-' && len(name) > 1: // as in -lapp=a
			name, value, joined = args[i][1:2], args[i][2:], true
		}
		name = cmp.Or(short[name], name)
		if !joined && strings.Contains(valued, " "+name+" ") && i+1 < len(args) {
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

func (c *command) isOn(name string) bool { return c.flags[name] != nil && c.flag(name) != "false" }

func (c *command) isDryRun() bool { return c.isOn("dry-run") && c.flag("dry-run") != "none" }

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
	if c.isDryRun() {
		return p.now
	}
	switch c.verb {
	case "apply", "create", "replace":
		if c.verb == "replace" && c.isOn("force") {
			p.delete(c, call)
		}
		p.apply(c, call)
	case "delete":
		p.delete(c, call)
	case "patch", "annotate":
		if stops(c) {
			p.stop(p.concerned(c, call))
		} else {
			p.change(c.verb, c.query(), c.flag("patch")+strings.Join(c.words, " "))
		}
	case "wait":
		if kinds := c.query().kinds; len(kinds) > 0 && !slices.ContainsFunc(kinds, harm.IsFault) {
			p.log.Warn(p.place, shell.NotModelled("kubectl wait "+kinds[0]))
			if strings.HasPrefix(strings.ToLower(kinds[0]), "job") {
				p.takesUnknownTime("a wait for a job")
			}
		}
		if awaitsEnd(c.flag("for")) {
			timeout, err := time.ParseDuration(cmp.Or(c.flag("timeout"), "30s"))
			if err != nil || timeout < 0 {
				timeout = chaos.Forever
			}
			return p.await(p.concerned(c, call), min(timeout, chaos.Forever))
		}
	case "get", "describe":
		if q := c.query(); slices.ContainsFunc(q.kinds, isPod) && len(q.names) == 0 {
			p.listed, p.listedOne = q.labels, picksOne().MatchString(c.flag("output"))
		}
		if call.Polled {
			return p.await(p.concerned(c, call), chaos.Forever)
		}
	case "logs":
		if c.isOn("follow") || c.flags["filename"] != nil { // here -f is --follow
			p.log.Warn(p.place, shell.NotModelled("kubectl logs --follow"))
		}
	case "version", "config", "top", "cluster-info", "auth":
	default:
		p.disrupt(c, call)
	}
	return p.now
}

// picksOne matches the JSONPath of one item of a list.
var picksOne = lazy.Regexp(`items\[-?\d+\]|index \.items`)

// stops reports whether a patch or an annotation stops an engine, or pauses a Chaos Mesh resource.
func stops(c *command) bool {
	change := strings.ToLower(c.flag("patch") + strings.Join(c.words, " "))
	_, state, _ := strings.Cut(change, "enginestate")
	_, paused, _ := strings.Cut(change, pauseAnnotation)
	return strings.Contains(state, "stop") || strings.Contains(paused, "true")
}

func (p *pod) apply(c *command, call *shell.Call) {
	if folder := c.flag("kustomize"); folder != "" && !harm.IsSetUp(folder) {
		p.unmodelled(p.place, "manifest", "the kustomization "+folder+" is not rendered")
	} else if c.flags["filename"] == nil {
		for _, name := range c.query().names {
			p.deployed[name] = true
		}
		p.otherVerb(c, call)
	}
	for _, file := range chaos.List(c.flag("filename")) {
		objects, known := p.readManifests(call.Read(file))
		p.createAll(objects)
		p.deployed[file] = true
		if !known && !p.isSetUp(file) {
			p.unmodelled(p.place, "manifest", notAtHand(file))
		}
	}
}

func notAtHand(file string) string {
	if file == "-" {
		return "what kubectl reads from its input is known only in a real run"
	}
	return file + " is not written in the workflow, and nothing is fetched"
}

func (p *pod) delete(c *command, call *shell.Call) {
	for _, file := range chaos.List(c.flag("filename") + "," + c.flag("kustomize")) {
		objects, known := p.readManifests(call.Read(file))
		p.actOn("delete", objects)
		switch {
		case known || p.isSetUp(file):
		case p.deployed[file] || strings.Contains(strings.ToLower(file), "engine"):
			p.log.Warn(p.place, shell.NotModelled("the deletion of what is in "+file))
		default:
			p.unmodelled(p.place, "kubectl delete", notAtHand(file))
		}
	}
	p.stop(p.findObjects(c.query()))
	p.deleteWorkload(c)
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
