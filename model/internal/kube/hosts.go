package kube

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/internal/doc"
)

// environment mirrors where a container's variables come from.
type environment struct {
	Env []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
		From  struct {
			Config struct {
				Name string `json:"name"`
				Key  string `json:"key"`
			} `json:"configMapKeyRef"`
		} `json:"valueFrom"`
	} `json:"env"`
	EnvFrom []struct {
		Config reference `json:"configMapRef"`
	} `json:"envFrom"`
}

// configs holds the data of ConfigMaps, each under its namespace and under none.
type configs map[owner]*doc.Node

func (c configs) add(n *doc.Node) {
	id := source{Node: n}.identity()
	if data := n.Get("data"); data != nil && id.name != "" {
		c[owner{id.namespace, id.name}], c[owner{"", id.name}] = data, data
	}
}

var (
	addressName = lazy.Regexp(`(?i)_(addr|address|host|hostname|url|uri|endpoint|server|target|dsn|broker)(e?s)?$`)
	variable    = lazy.Regexp(`\$\(\w+\)`)
)

// container reads the addresses among a container's variables.
func (c configs) container(namespace string, e *container) Container {
	found := Container{Name: e.Name}
	data := func(name string) *doc.Node {
		return cmp.Or(c[owner{namespace, name}], c[owner{"", name}], new(doc.Node))
	}
	var names []string
	values := map[string]string{}
	set := func(name, value string) {
		values[name] = value
		if addressName().MatchString(name) {
			names = append(names, name)
		}
	}
	expand := func(reference string) string { // within the length of a URL, or values could double with each variable
		const longest = 2048
		if value := values[reference[len("$("):len(reference)-1]]; value != "" && len(value) <= longest {
			return value
		}
		return reference
	}
	for _, from := range e.EnvFrom {
		for _, entry := range data(from.Config.Name).Items {
			set(entry.Key, entry.Text)
		}
	}
	for _, v := range e.Env {
		value := variable().ReplaceAllStringFunc(v.Value, expand)
		set(v.Name, cmp.Or(value, data(v.From.Config.Name).Get(v.From.Config.Key).String()))
	}
	for _, name := range names {
		for address := range strings.SplitSeq(withoutUsers(values[name]), ",") {
			a := parseAddress(address)
			if a.Variable = name; !slices.Contains(found.Addresses, a) {
				found.Addresses = append(found.Addresses, a)
			}
		}
	}
	return found
}

// withoutUsers drops the user and password of each address, a part of which could pass for a host.
func withoutUsers(addresses string) string {
	var kept []string
	for _, address := range strings.SplitAfter(addresses, "://") {
		kept = append(kept, address[strings.LastIndex(address, "@")+1:])
	}
	return strings.Join(kept, "")
}

// parseAddress takes "host:port", a URL, or gRPC's "dns:///host:port". The pod's own address gives nothing.
func parseAddress(address string) Address {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = strings.TrimLeft(rest, "/")
	}
	u, err := url.Parse("//" + strings.TrimSpace(address))
	if err != nil || strings.ContainsAny(u.Host, "=;") { // a setting, as in "cache:6379,password=a"
		return Address{}
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); ip.IsLoopback() || ip.IsUnspecified() || u.Hostname() == "localhost" {
		return Address{}
	}
	return Address{Host: u.Hostname(), Port: u.Port()}
}
