package compare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/model"
)

// Absent is the value of a key that a run lacks, as --set writes it.
const Absent = "none"

// mostRows is how many differences within a schedule are listed one by one.
const mostRows = 3

// Difference is a key of the inputs that is not the same in all runs.
type Difference struct {
	// Path is written as for --set.
	Path string `json:"path"`
	// Values holds a text as it is, anything else as JSON, and "none" for a run that lacks the key.
	Values []string `json:"values"`
}

// inputDifferences returns nil if a run's inputs are unknown.
func inputDifferences(runs []Run) ([]Difference, error) {
	var architectures, experiments []json.RawMessage
	for _, run := range runs {
		if run.Model == nil || run.Model.Experiment == nil {
			return nil, nil
		}
		m, err := run.Model.Resolved()
		if err != nil {
			return nil, fmt.Errorf("comparing the inputs: %w", err)
		}
		architecture, first := compact(m.Architecture.Encode())
		experiment, second := compact(spelledOut(*m.Experiment).Encode())
		if err := cmp.Or(first, second); err != nil {
			return nil, fmt.Errorf("comparing the inputs: %w", err)
		}
		architectures, experiments = append(architectures, architecture), append(experiments, experiment)
	}
	return append([]Difference{}, slices.Concat(differ("", "", architectures), differ("", "", experiments))...), nil
}

func compact(data []byte, err error) (json.RawMessage, error) {
	var out bytes.Buffer
	if err == nil {
		err = json.Compact(&out, data)
	}
	return out.Bytes(), err
}

// spelledOut returns an experiment in which each start says that it adds one instance, if it says nothing else.
func spelledOut(e model.Experiment) *model.Experiment {
	e.Faults = slices.Clone(e.Faults)
	for i := range e.Faults {
		if f := &e.Faults[i]; f.Kind == model.StartFault && f.Instances == nil && f.Percent == nil {
			f.Instances = new(1)
		}
	}
	return &e
}

// differ returns the differences within one value of each run, which stands under a key at a path.
func differ(path, key string, values []json.RawMessage) (found []Difference) {
	if !slices.ContainsFunc(values, func(v json.RawMessage) bool { return !bytes.Equal(v, values[0]) }) {
		return nil
	}
	var names []string
	parts := map[string][]json.RawMessage{}
	for run, value := range values {
		ordered, members := inputMembers(value)
		if members == nil && (value != nil || !isInputList(values)) {
			return []Difference{{path, inputTexts(values)}}
		}
		for _, name := range ordered {
			if parts[name] == nil {
				names, parts[name] = append(names, name), make([]json.RawMessage, len(values))
			}
			parts[name][run] = members[name]
		}
	}
	for _, name := range names {
		below, inner := strings.TrimPrefix(path+"."+name, "."), name
		switch {
		case key == "microservices" || key == "operations":
			inner = ""
		case isInputList(values):
			below, inner = path+"["+name+"]", ""
		case name == "microservices" || name == "operations" || name == "simulation_meta_data":
			below = path
		}
		found = append(found, differ(below, inner, parts[name])...)
	}
	// Two load files differ in every row, which would crowd out all other differences.
	if key == "schedule" && isInputList(values) && len(found) > mostRows {
		return []Difference{{path, inputTexts(values)}}
	}
	if found == nil { // the same items in another order
		return []Difference{{strings.TrimPrefix(path+" (order)", " "), inputOrders(values)}}
	}
	return found
}

func isInputList(values []json.RawMessage) bool {
	return slices.ContainsFunc(values, func(v json.RawMessage) bool { return bytes.HasPrefix(v, []byte("[")) })
}

// inputMembers returns the members of an object, or the items of a list of objects by name, target or index.
// Anything else has none.
func inputMembers(value json.RawMessage) (names []string, members map[string]json.RawMessage) {
	if err := json.Unmarshal(value, &members); err == nil {
		return slices.Sorted(maps.Keys(members)), members
	}
	var items []json.RawMessage
	if err := json.Unmarshal(value, &items); err != nil {
		return nil, nil
	}
	members = map[string]json.RawMessage{}
	for i, item := range items {
		var known struct {
			Name string
			model.Target
		}
		if err := json.Unmarshal(item, &known); err != nil {
			return nil, nil
		}
		name := cmp.Or(known.Name, known.Service)
		if known.Name == "" && known.Service != "" && known.Operation != "" {
			name = known.Target.Name()
		}
		if name == "" || members[name] != nil {
			name = strconv.Itoa(i)
		}
		names, members[name] = append(names, name), item
	}
	return names, members
}

func inputTexts(values []json.RawMessage) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		if err := json.Unmarshal(value, &texts[i]); err != nil {
			texts[i] = cmp.Or(strings.NewReplacer(`,"`, `, "`, `":`, `": `).Replace(string(value)), Absent)
		}
	}
	return texts
}

func inputOrders(values []json.RawMessage) (orders []string) {
	for _, value := range values {
		names, _ := inputMembers(value)
		orders = append(orders, strings.Join(names, ", "))
	}
	return orders
}
