package deploy_test

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkMesh shows what reading and laying a service's objects costs among few services and among many.
func BenchmarkMesh(b *testing.B) {
	const objects = `
---
kind: Deployment
metadata: {name: NAME}
spec: {template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: NAME}]}}}
---
{kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}}}
---
kind: VirtualService
metadata: {name: NAME}
spec: {hosts: [NAME], http: [{timeout: 2s, route: [{destination: {host: NAME}}]}]}
---
{kind: DestinationRule, metadata: {name: NAME}, spec: {host: NAME}}`
	for _, n := range []int{100, 1000} {
		var architecture, manifests strings.Builder
		architecture.WriteString(pair)
		for i := range n {
			name := fmt.Sprint("s", i)
			fmt.Fprintf(&architecture, "\n- {name: %s, operations: [{name: get, dependencies: [api.get]}]}", name)
			manifests.WriteString(strings.ReplaceAll(objects, "NAME", name))
		}
		c := deployed(manifests.String())
		c.architecture = architecture.String()
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_, err := c.source(b)
				must(b, err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/service")
		})
	}
}
