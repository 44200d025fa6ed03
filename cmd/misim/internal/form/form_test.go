package form

import (
	"io/fs"
	"path"
	"slices"
	"testing"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/live"
)

func formOf(t *testing.T, source *model.Source, part live.Part) *live.Form {
	t.Helper()
	m, err := source.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	f, err := Of(part, source, m)
	if err != nil {
		t.Fatal(part, err)
	}
	return f
}

func sourceOf(t *testing.T, architecture, experiment []byte) *model.Source {
	t.Helper()
	source, err := model.Read(model.Files{
		Architecture: []model.File{{Path: "a.yaml", Data: architecture}}, Experiment: model.File{Path: "e.yaml", Data: experiment},
	})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func leaves(fields []live.Field) (all []live.Field) {
	for _, f := range fields {
		if f.Fields == nil {
			all = append(all, f)
		}
		all = append(all, leaves(f.Fields)...)
	}
	return all
}

func TestInEveryExampleEachControlTakesItsOwnValueAndEachButtonGivesAModel(t *testing.T) {
	slow.Skip(t)
	experiments, _ := fs.Glob(examples.FS, "*/experiment.json")
	for _, name := range experiments {
		architecture, _ := examples.FS.ReadFile(path.Dir(name) + "/architecture.json")
		experiment, _ := examples.FS.ReadFile(name)
		source := sourceOf(t, architecture, experiment)
		parts := []live.Part{{Kind: live.Faults}, {Kind: live.Load}, {Kind: live.Run}}
		parts = append(parts, live.Part{Kind: live.Service, Name: formOf(t, source, parts[0]).Services[0]})
		for i := 0; i < len(parts); i++ {
			f := formOf(t, source, parts[i])
			for _, related := range f.Related {
				if !slices.Contains(parts, related) {
					parts = append(parts, related)
				}
			}
			var same []model.Setting
			for _, section := range f.Sections {
				for _, field := range leaves(slices.Concat(section.Fields, section.More)) {
					if field.Value != "" {
						same = append(same, model.Setting{Path: field.Path, Value: field.Value})
					}
				}
			}
			if _, err := source.Resolve(same...); err != nil || f.Part != parts[i] {
				t.Errorf("%s, %v: %v", name, parts[i], err)
			}
			for _, edit := range f.Additions {
				if _, err := source.Resolve(model.Setting{Path: edit.Path, Value: edit.Value}); err != nil {
					t.Errorf("%s, adding %s: %v", name, edit.Label, err)
				}
			}
		}
	}
}

const twice = `
policy: {timeout: 2}
microservices:
  - {name: shop, operations: [{name: buy, demand: 5ms, dependencies: [{operation: db.get, timeout: 1}, {dependencies: [db.get]}]}]}
  - {name: db, operations: [{name: get, demand: 1ms}]}`

const minute = "simulation_meta_data: {duration: 60}\nrequest_generators: [{microservice: shop, rps: 1}]"

func TestEveryKeyOfAServiceInTheSchemaHasAControl(t *testing.T) {
	section := formOf(t, sourceOf(t, []byte(twice), []byte(minute)), live.Part{Kind: live.Service, Name: "db"}).Sections[0]
	for key := range definitions()["Service"].Properties {
		has := slices.ContainsFunc(slices.Concat(section.Fields, section.More), func(f live.Field) bool { return f.Path == "db."+key })
		if has == slices.Contains(structure(), key) {
			t.Errorf("%s has a control: %t", key, has)
		}
	}
}

func TestTwoCallsOfOneNameGetPathsOfTheirOwnAndShowWhatTheyInherit(t *testing.T) {
	source := sourceOf(t, []byte(twice), []byte(minute))
	sections := formOf(t, source, live.Part{Kind: live.Calls, Name: "shop", To: "db"}).Sections
	own, inherited := sections[0].Fields[0], sections[1].Fields[0]
	m, err := source.Resolve(model.Setting{Path: inherited.Path, Value: "3"})
	if err != nil || own.Value != "1" || inherited.Value != "" || inherited.InForce != "2" {
		t.Fatalf("%v: %+v and %+v", err, own, inherited)
	}
	if got, _ := m.Values(own.Path, inherited.Path); !slices.Equal(got, []model.AxisValue{"1", "3"}) {
		t.Errorf("the timeouts are %v", got)
	}
}

func TestASliderKeepsItsUnitAndTheBoundsOfItsKey(t *testing.T) {
	for _, c := range []struct {
		definition, key, value string
		reach                  float64
		want                   live.Slider
	}{
		{"Operation", "demand", "5ms", 0, live.Slider{Max: 20, Step: 0.1, Value: 5, Unit: "ms"}},
		{"Operation", "errorRate", "0.5", 0, live.Slider{Max: 1, Step: 0.01, Value: 0.5}},
		{"Service", "cores", "2", 0, live.Slider{Min: 1, Max: 10, Step: 1, Value: 2}},
		{"Fault", "time", "30", 180, live.Slider{Max: 180, Step: 1, Value: 30}},
		{"Service", "workers", "", 0, live.Slider{}},
	} {
		if got := definitions()[c.definition].Properties[c.key].target().slider(c.value, c.reach); *got != c.want {
			t.Errorf("%s: got %+v", c.key, got)
		}
	}
}
