package deploy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/envoy"
	"github.com/misim/misim/model/deploy/internal/grpc"
	"github.com/misim/misim/model/deploy/internal/resilience4j"
	"github.com/misim/misim/model/internal/doc"
	"github.com/misim/misim/model/internal/kube"
)

var (
	// claimed matches the text of a file that is meant to be in a format that is read.
	claimed = lazy.Regexp(`apiVersion|(?m:^\W*kind\W*:)|resilience4j|static_?[rR]esources|methodConfig`)
	nginx   = lazy.Regexp(`(?m)^\s*((upstream\s+\S+|server|http|stream|events)\s*\{|proxy_\w+\s.*;)`)
	haproxy = lazy.Regexp(`(?m)^((frontend|backend|listen)[ \t]+[\w"$]|(global|defaults)\s*$)`)
	// profile matches the name of a Spring file that counts only under a profile.
	profile = lazy.Regexp(`^(application|bootstrap)-`)
)

// readFile hands a file to its adapter, by what it holds. It reports false if that is nothing that it knows.
func (c *collector) readFile(a argument, path string) bool {
	data, err := doc.ReadFile(path)
	if err != nil {
		c.keep(err)
		return true
	}
	if isProperties(path) {
		return c.addApplication(a, path, resilience4j.ParseProperties(path, data))
	}
	documents, err := doc.ParseAll(path, data)
	switch whole := (&doc.Node{File: path}); {
	case slices.ContainsFunc(documents, holdsObjects):
		c.files = append(c.files, model.File{Path: path, Data: data})
	case slices.ContainsFunc(documents, envoy.Claims):
		table := envoy.Read(c.Open(documents[slices.IndexFunc(documents, envoy.Claims)], "Envoy"))
		table.Owner, c.tables = a.owner, append(c.tables, table)
	case len(documents) == 1 && grpc.Claims(documents[0]):
		config := grpc.Read(c.Open(documents[0], "gRPC's service config"))
		c.clients = append(c.clients, client{owner: a.owner, place: whole, grpc: config})
	case c.addApplication(a, path, resilience4j.ParseYAML(path, data)):
	case err != nil && kube.IsTemplate(data):
		c.refuse(path, kube.Unrendered)
	case nginx().Match(data):
		c.Add(whole.NewScalar(string(data)), "nginx's configuration is not read", "")
	case haproxy().Match(data):
		c.Add(whole.NewScalar(string(data)), "HAProxy's configuration is not read", "")
	case err != nil && (claimed().Match(data) && !isTemplate(path) || path == a.path):
		c.keep(err)
	default:
		return false
	}
	return true
}

func isProperties(path string) bool { return strings.EqualFold(filepath.Ext(path), ".properties") }

// isTemplate reports whether a file's name says that it is neither YAML nor JSON as it stands.
func isTemplate(path string) bool {
	return !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func holdsObjects(document *doc.Node) bool {
	return slices.ContainsFunc(document.Elements(), func(n *doc.Node) bool {
		return n.Get("kind").IsSet() && n.Get("apiVersion", "metadata", "items") != nil
	})
}

// An application is the Spring files of one service, or those that lie together.
type application struct {
	owner, key string
	place      *doc.Node
	// Those of properties files win over those of YAML.
	yaml, properties []resilience4j.Sheet
}

// addApplication reports false for a file that is not Spring's.
func (c *collector) addApplication(a argument, path string, sheets []resilience4j.Sheet) bool {
	base, whole := filepath.Base(path), &doc.Node{File: path}
	isStandard := strings.HasPrefix(base, "application") || strings.HasPrefix(base, "bootstrap")
	if !resilience4j.Claims(sheets) && (!isStandard || len(slices.Concat(sheets...)) == 0) {
		return false
	}
	if profile().MatchString(base) && path != a.path {
		c.Add(whole, "the file of a profile is read only if it is named by itself", "")
		return true
	}
	key := path
	if a.owner != "" {
		key = a.owner + "="
	} else if isStandard {
		key = filepath.Dir(path)
	}
	i := slices.IndexFunc(c.applications, func(other *application) bool { return other.key == key })
	if i < 0 {
		i = len(c.applications)
		c.applications = append(c.applications, &application{owner: a.owner, key: key, place: whole})
	}
	if app := c.applications[i]; isProperties(path) || profile().MatchString(base) {
		app.properties = append(app.properties, sheets...)
	} else {
		app.yaml = append(app.yaml, sheets...)
	}
	return true
}

func (c *collector) readApplications() {
	for _, app := range c.applications {
		config := resilience4j.Read(&c.Reader, slices.Concat(app.yaml, app.properties))
		if config.Instances != nil {
			c.clients = append(c.clients, client{owner: app.owner, place: app.place, resilience4j: config})
		}
	}
}
