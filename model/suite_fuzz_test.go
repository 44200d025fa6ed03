package model_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/misim/misim/model"
)

// wantProblems fails unless an error is nil or tells of bad input.
func wantProblems(t *testing.T, err error) {
	t.Helper()
	if problems, refused := errors.AsType[model.Problems](err); err != nil && (!refused || len(problems) == 0) {
		t.Fatal(err)
	}
}

// A suite is refused with problems, or else each of its scenarios is, or gives a model that can be run.
func FuzzReadSuite(f *testing.F) {
	for _, seed := range []string{
		"scenarios: standard\nseeds: 2\nprice: 0.04\ndeploy: [k8s, shop=application.yml]",
		"scenarios: [standard, {hunt: found}, {name: day, chaos: day.yaml, map: [app=db]}]\nwaive: [{name: 'lose *', reason: known}]",
		"scenarios: [{name: crash, load: 2, duration: 1m, faults: [{kind: kill, service: db, time: 5}], objectives: [{metric: p99, max: 1s}]}]",
		"cure: {fix: ['*.instances'], bounds: {'*.timeout': {min: 200ms, max: 2s}}}",
	} {
		f.Add("architecture: a.json\nexperiment: e.json\n" + seed)
	}
	base := mustResolve(f, inline(shop, steady))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := model.ReadSuite(model.File{Path: "misim.yaml", Data: append([]byte{}, text...)})
		if wantProblems(t, err); err != nil {
			return
		}
		for i := range s.Scenarios {
			m := base.Clone()
			err := s.Scenarios[i].ApplyTo(m)
			if wantProblems(t, err); err == nil {
				resolved(t, m)
			}
		}
	})
}

// What --bound accepts holds a value to one number, and the path of --bound or --fix gives a value or problems.
func FuzzConstraint(f *testing.F) {
	for _, seed := range []string{
		"*.timeout=200ms..2s", "db.instances=..8", "db.autoscaler.target=50%..", "shop.buy.dependencies[db.get].retry.attempts=1..3",
	} {
		f.Add(seed, 1.5)
	}
	m := mustResolve(f, inline(shop, steady))
	f.Fuzz(func(t *testing.T, text string, value float64) {
		path, _, _ := strings.Cut(text, "=")
		_, err := m.Values(path)
		wantProblems(t, err)
		if name := strings.ReplaceAll(path, "*", "db"); name != "" && !model.Fits(name, path) {
			t.Errorf("%q does not fit %q", name, path)
		}
		r, err := model.ParseRange(text)
		if err != nil || math.IsNaN(value) {
			return
		}
		if held := r.Clamp(value); r.Clamp(held) != held {
			t.Errorf("%v became %v, and then %v", value, held, r.Clamp(held))
		}
	})
}
