package model

import (
	"slices"

	"github.com/misim/misim/model/internal/doc"
)

// overlay lays one normalized tree over another and returns the result. Objects
// merge by key, and lists by the name or target of their items. Anything else,
// null and the empty list included, replaces what was there.
func overlay(base, top *doc.Node) *doc.Node {
	switch {
	case base == nil || base.Kind != top.Kind:
	case top.Kind == doc.Map:
		for _, item := range top.Items {
			base.Put(item.Key, overlay(base.Get(item.Key), item))
		}
		return base
	case top.Kind == doc.List && len(top.Items) > 0 && top.Key != "zones" && !slices.ContainsFunc(top.Items, isAnonymous):
		for _, item := range top.Items {
			matches := itemsCalled(base, identities(item)[0])
			for _, match := range matches {
				overlay(match, item.Clone())
			}
			if len(matches) == 0 {
				base.Items = append(base.Items, item)
			}
		}
		return base
	}
	return top
}

func isAnonymous(item *doc.Node) bool { return len(identities(item)) == 0 }

// identities returns what a list item can be called, the most specific first.
func identities(item *doc.Node) []string {
	service, operation := item.Get("service", "microservice").String(), item.Get("operation").String()
	names := []string{item.Get("name").String(), "", operation, service, item.Get("kind", "metric").String()}
	if service != "" && operation != "" {
		names[1] = service + "." + operation
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// itemsCalled returns the items of a list that answer to a name, looking into groups of dependencies too.
func itemsCalled(list *doc.Node, name string) []*doc.Node {
	var found []*doc.Node
	for _, item := range list.Elements() {
		if slices.Contains(identities(item), name) {
			found = append(found, item)
		} else if item.Get("name") == nil {
			found = append(found, itemsCalled(item.Get("dependencies", "oneOf"), name)...)
		}
	}
	return found
}
