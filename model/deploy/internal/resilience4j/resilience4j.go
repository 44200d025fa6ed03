// Package resilience4j reads resilience4j's settings in the YAML and properties files of Spring Boot.
package resilience4j

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/internal/doc"
)

// Config is the settings of one application.
type Config struct {
	// Application is its own name for itself, or "".
	Application string
	Instances   []*Instance
}

// An Instance is one breaker, retry or limiter, which the application's code refers to by its name.
type Instance struct {
	Place  *doc.Node
	Module string
	// Name is "" for the default configuration of a module that has no instance.
	Name string
	// Policy is in the keys of a model.
	Policy *doc.Node
}

// String returns the module and the name.
func (i *Instance) String() string { return i.Module + " " + cmp.Or(i.Name, "configs.default") }

const kind = "Spring's settings"

// Claims reports whether a file has any of Spring's or resilience4j's keys.
func Claims(sheets []Sheet) bool {
	return slices.ContainsFunc(slices.Concat(sheets...), func(n *doc.Node) bool {
		first, _, _ := strings.Cut(doc.Fold(n.Key), ".")
		return first == "resilience4j" || first == "spring" || first == "feign" || first == "hystrix"
	})
}

// bearing matches the other keys that bear on resilience.
var bearing = lazy.Regexp(`timeout|retr(y|ies)|circuitbreaker|hystrix|bulkhead|limiter|pool|maxconnections|` +
	`acceptcount|threads\.max|maxthreads|server\.shutdown`)

// Read reads an application's documents, of which later ones win. It leaves out those for a profile.
func Read(r *keys.Reader, sheets []Sheet) *Config {
	c, tree := new(Config), &doc.Node{Kind: doc.Map}
	for _, sheet := range sheets {
		profile := sheet.get("spring.config.activate.on-profile", "spring.profiles")
		if profile.IsSet() && profile.Text != "default" && !strings.HasPrefix(profile.Text, "!") {
			r.Add(profile, "documents for a profile are not read", profile.Text)
			continue
		}
		c.Application = cmp.Or(sheet.get("spring.application.name").String(), c.Application)
		for _, n := range sheet {
			switch path := split(n.Key); {
			case len(path) > 1 && doc.Fold(path[0]) == "resilience4j":
				store(r, tree, path[1:], n)
			case bearing().MatchString(doc.Fold(n.Key)) && !strings.HasPrefix(n.Key, "management."):
				r.Add(n, keys.NotRead(kind), n.Key)
			}
		}
	}
	root := r.Open(tree, "resilience4j")
	for _, m := range modules {
		c.Instances = append(c.Instances, m.instances(root.Get(m.name))...)
	}
	return c
}

var placeholder = lazy.Regexp(`^\$\{[^:{}]*(?::(.*))?\}$`)

// store puts a value into the tree of module, section, name and key.
func store(r *keys.Reader, n *doc.Node, path []string, value *doc.Node) {
	if m := placeholder().FindStringSubmatch(value.Text); m != nil && (m[1] == "" || strings.Contains(m[1], "${")) {
		r.Add(value, "not read, as they are filled in when the application starts", value.Key)
		return
	} else if m != nil {
		r.Add(value, "taken at the default of their placeholder", value.Key)
		value = value.NewScalar(m[1])
	}
	for depth, key := range path {
		if depth == 1 && slices.Contains([]string{"backends", "limiters"}, doc.Fold(key)) {
			key = "instances"
		}
		i := slices.IndexFunc(n.Items, func(item *doc.Node) bool {
			return item.Key == key || depth != 2 && item.HasKey(key) // a name keeps its spelling
		})
		if i < 0 {
			i, n.Items = len(n.Items), append(n.Items, value.New(doc.Map))
			n.Items[i].Key = key
		}
		n = n.Items[i]
	}
	if value.Text != "" || len(value.Items) > 0 {
		key := n.Key
		*n = *value.Clone()
		n.Key = key
	}
}

// settings are those of an instance, then of the configurations that it builds on.
type settings []keys.Value

func (s settings) get(key string) (found keys.Value) {
	found = s[0].Get(key)
	for _, v := range s[1:] {
		if base := v.Get(key); base.IsSet() && !found.IsSet() {
			found = base
		}
	}
	return found
}

func (s settings) time(key string) *doc.Node {
	return keys.InSeconds(s.get(key).Parsed(`a time such as "500ms", "PT2S" or a number of milliseconds`, seconds))
}

func (m module) instances(v keys.Value) (all []*Instance) {
	configs, named := v.Get("configs"), v.Get("instances").Entries()
	for _, config := range configs.Entries() { // it is read where an instance builds on it
		config.Skip()
	}
	find := func(name string) (keys.Value, bool) {
		entries := configs.Entries()
		i := slices.IndexFunc(entries, func(e keys.Value) bool { return e.Node().Key == name })
		if i < 0 {
			return configs, false
		}
		entries[i].Unread()
		return configs.Entries()[i], true
	}
	read := func(own keys.Value, name string) {
		s := settings{own}
		if config, ok := find(name); ok && m.name == "circuitbreaker" && !own.Get("baseConfig").IsSet() {
			s = append(s, config)
		}
		s = s.withBases(find)
		for _, level := range s {
			level.Skip("registerHealthIndicator", "allowHealthIndicatorToFail", "eventConsumerBufferSize",
				"writableStackTraceEnabled", "subscribeForEvents")
		}
		policy := own.Object()
		m.read(s, policy)
		all = append(all, &Instance{own.Place(), m.name, name, policy})
	}
	for _, instance := range named {
		read(instance, instance.Node().Key)
	}
	if named == nil {
		if standard, ok := find("default"); ok {
			read(standard, "")
		}
	}
	return all
}

// withBases follows the chain of baseConfig, which ends in the default configuration.
func (s settings) withBases(find func(name string) (keys.Value, bool)) settings {
	for {
		reference := s[len(s)-1].Get("baseConfig")
		name := cmp.Or(reference.Text(), "default")
		base, exists := find(name)
		isCircular := slices.ContainsFunc(s, func(v keys.Value) bool { return v.Node() == base.Node() })
		switch {
		case !exists && name != "default":
			reference.Refuse(fmt.Sprintf("there is no configuration %q", name))
		case isCircular && reference.IsSet() && name != "default":
			reference.Refuse(fmt.Sprintf("the configuration %q builds on itself", name))
		}
		if !exists || isCircular {
			return s
		}
		s = append(s, base)
	}
}
