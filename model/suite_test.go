package model_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/misim/misim/model"
)

func TestDeployedPathsOfASuiteCountFromItsFolder(t *testing.T) {
	const text = "{architecture: a.json, experiment: e.json, deploy: [k8s, api=api/application.yml, k8s/env=prod]}"
	s, err := model.ReadSuite(model.File{Path: filepath.Join("ci", "misim.yaml"), Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"ci/k8s", "api=ci/api/application.yml", "ci/k8s/env=prod"}
	if !slices.EqualFunc(s.Deploy, want, func(got, want string) bool { return filepath.ToSlash(got) == want }) {
		t.Errorf("got %q, want %q", s.Deploy, want)
	}
}

func TestARangeMustNotRunBackwards(t *testing.T) {
	for text, isValid := range map[string]bool{"db.instances=5..2": false, "*.timeout=1s..200ms": false, "*.timeout=200ms..1s": true, "db.instances=2..2": true} {
		if _, err := model.ParseRange(text); (err == nil) != isValid {
			t.Errorf("%s: %v", text, err)
		}
	}
}
