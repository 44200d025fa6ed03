// Package deploy reads what is deployed, and lays it over an architecture: Kubernetes manifests, the rules of Istio,
// the Gateway API and Envoy, and the settings of resilience4j and gRPC. It never changes what the code costs.
//
//	config, err := deploy.Read([]string{"k8s/", "web=web/application.yml"})
//	source, err := model.Read(model.Files{Architecture: files, Deployed: config})
//
// What bears on resilience and is not simulated is named in the model's warnings. A Survey tells which of it
// keeps a pass from proving anything.
package deploy

import (
	"errors"
	"slices"
	"strings"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/deploy/internal/gateway"
	"github.com/misim/misim/model/deploy/internal/istio"
	"github.com/misim/misim/model/deploy/internal/keys"
	"github.com/misim/misim/model/deploy/internal/kubernetes"
	"github.com/misim/misim/model/deploy/internal/route"
	"github.com/misim/misim/model/internal/kube"
)

// Config is a deployed configuration. It may be laid over any number of architectures, from any goroutine.
type Config struct {
	arguments []argument
	index     *kube.Index
	objects   []kube.Object
	manifests *kubernetes.Manifests
	tables    []*route.Table
	rules     []*istio.Rule
	peers     []kube.Object // the PeerAuthentications
	clients   []client
	warnings  model.Problems
	// unread is what those warnings tell of.
	unread []keys.Mention
}

// Read reads files and folders, each given as "[SERVICE=]PATH". A folder with a kustomization or a chart is rendered
// by kubectl or helm. Bad input gives a model.Problems.
func Read(paths []string) (*Config, error) { return ReadFrom("", paths) }

// ReadFrom is Read with relative paths starting at a folder, such as a checkout of another revision.
func ReadFrom(root string, paths []string) (*Config, error) {
	c := &collector{Config: new(Config)}
	for _, path := range paths {
		c.collect(parseArgument(root, path))
	}
	c.readApplications()
	cluster, err := kube.Read(c.files...)
	if c.keep(err); err == nil {
		c.readCluster(cluster)
	}
	c.Close()
	if err := c.Errors.Err(); err != nil {
		return nil, err
	}
	c.warnings, c.unread = slices.Concat(cluster.Warnings, c.Warnings()), c.Mentions
	return c.Config, nil
}

// A collector is a Config while it is read.
type collector struct {
	*Config
	keys.Reader
	files        []model.File
	applications []*application
}

func (c *collector) keep(err error) {
	if problems, ok := errors.AsType[model.Problems](err); ok {
		c.Errors = append(c.Errors, problems...)
	}
}

func (c *collector) readCluster(cluster *kube.Cluster) {
	c.index, c.objects = kube.NewIndex(cluster), cluster.Objects
	c.manifests = kubernetes.Read(&c.Reader, cluster, c.index)
	for _, o := range c.manifests.Others {
		title := kubernetes.Title(o)
		if o.Kind == "peerauthentication" {
			c.peers = append(c.peers, o)
		}
		if !isRule(o) {
			c.Add(o.Node, kindsNotRead, title)
			continue
		}
		spec, readTable := kubernetes.Open(&c.Reader, o.Node).Get("spec"), gateway.Route
		switch o.Kind {
		case "destinationrule":
			rule := istio.DestinationRule(spec, o.Namespace)
			rule.Place, rule.Name, c.rules = o.Node, title, append(c.rules, rule)
			continue
		case "virtualservice":
			readTable = istio.VirtualService
		}
		table := readTable(spec, o.Namespace)
		table.Place, table.Name, c.tables = o.Node, title, append(c.tables, table)
	}
}

const kindsNotRead = "these kinds are not read"

// isRule reports whether an object is one of Istio's or of the Gateway API's. Others have kinds of the same names.
func isRule(o kube.Object) bool {
	group, _, hasGroup := strings.Cut(o.Node.Get("apiVersion").String(), "/")
	return slices.Contains([]string{"virtualservice", "destinationrule", "httproute", "grpcroute"}, o.Kind) &&
		(!hasGroup || group == "networking.istio.io" || group == "gateway.networking.k8s.io")
}
