package report_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/misim/misim/internal/browsertest"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
	"github.com/misim/misim/sim/cure"
	"github.com/misim/misim/sim/size"
	"github.com/misim/misim/sim/suite"
)

// everyKindOfPage has a small page of each kind.
func everyKindOfPage(t *testing.T) map[string]func(io.Writer) error {
	t.Helper()
	_, repeated := sweepShop(t)
	_, swept := sweepShop(t, "db.instances=1..3", "load=1,2")
	outage := runShop(t, gate, dbOutage)
	files := []report.FindingFiles{{Report: "findings/1/report.html", Command: "misim -a a.json -e e.json"}}
	tested, cured, sized := examineShop(t)
	return map[string]func(io.Writer) error{
		"run":           report.OfFinding(outage, 0, "../../report.html").HTML,
		"repeated runs": report.Of(repeated).HTML,
		"comparison":    report.Of(compareRuns(t, runShop(t, gate), outage)).HTML,
		"sweep":         report.Of(swept).HTML,
		"hunt":          report.OfHunt(huntShop(t), files).HTML,
		"Flink":         report.Of(runFlink(t)).HTML,
		"test":          report.OfTest(tested, map[string]string{tested.Scenarios[0].Name: "scenarios/1.html"}).HTML,
		"cure":          report.Of(cured).HTML,
		"size":          report.Of(sized).HTML,
	}
}

// examineShop tests, cures and sizes a shop whose load is too much for its one db, as it was not for the base's two.
func examineShop(t *testing.T) (*suite.Summary, *cure.Summary, *size.Summary) {
	t.Helper()
	modelOf := func(instances string) *model.Model {
		run := runShop(t, gate, "db.get.demand=150ms", "db.instances="+instances)
		return &model.Model{Architecture: run.Architecture, Experiment: run.Experiment}
	}
	source, err := modelOf("1").Source()
	if err != nil {
		t.Fatal(err)
	}
	s := &suite.Suite{Resolve: source.Resolve, Scenarios: []suite.Scenario{{Name: "the usual load"}, {Name: "the same again"}}}
	base := &suite.Base{Name: "main", Model: modelOf("2"), Changes: []model.Change{{Path: "db.instances", From: "2", To: "1"}}}
	tested, first := suite.Run(t.Context(), s, base, suite.Options{})
	cured, second := cure.Run(t.Context(), s, cure.Options{})
	sized, third := size.Run(t.Context(), s, size.Options{})
	if err := errors.Join(first, second, third); err != nil || tested.Verdict != suite.Fail || len(cured.Cures) == 0 || sized.Cores == nil {
		t.Fatal(err, tested, cured, sized)
	}
	return tested, cured, sized
}

func TestEveryKindOfPageIsAccessible(t *testing.T) {
	b, pages := browsertest.NewTab(t), everyKindOfPage(t)
	onEveryPage := func(t *testing.T, checks ...func(testing.TB)) {
		for kind, page := range pages {
			t.Run(kind, func(t *testing.T) {
				b.Open(t, desk, page)
				for _, check := range checks {
					check(t)
				}
			})
		}
	}
	t.Run("Tab reaches every control and the end", func(t *testing.T) { onEveryPage(t, b.MustTabThrough) })
	t.Run("axe-core notices a fault, and finds nothing serious", func(t *testing.T) {
		b.Open(t, desk, func(w io.Writer) error {
			_, err := io.WriteString(w, "<button></button>")
			return err
		})
		mustSay(t, strings.Join(b.Violations(t), " "), "button-name")
		onEveryPage(t, b.OpenFolds, b.MustBeAccessible)
	})
}
