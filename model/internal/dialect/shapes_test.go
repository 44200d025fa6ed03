package dialect_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
)

// Byte-wise fuzzing seldom turns a list into an object, so this tries each shape in each place.
func TestAValueOfAnyShapeInAnyPlaceLoadsOrIsRefused(t *testing.T) {
	slow.Skip(t)
	folder, tried := folderWithLoad(t), map[string]bool{}
	mutate := func(files *model.Files, file *model.File) {
		var root yaml.Node
		if err := yaml.Unmarshal(file.Data, &root); err != nil {
			t.Fatal(err)
		}
		defer func(original []byte) { file.Data = original }(file.Data)
		eachValue(root.Content[0], "", func(n *yaml.Node, place string) {
			if tried[place] {
				return
			}
			tried[place] = true
			defer func(original yaml.Node) { *n = original }(*n)
			for _, shape := range []string{"null", "-1", "true", `""`, "[]", "{}", "[null, [], 1]", "{type: 1, config: []}"} {
				var other yaml.Node
				err := yaml.Unmarshal([]byte(shape), &other)
				if *n = *other.Content[0]; err == nil {
					file.Data, err = yaml.Marshal(&root)
				}
				if err != nil {
					t.Fatal(err)
				}
				t.Run(place+"="+shape, func(t *testing.T) { loadsOrIsRefused(t, *files) })
			}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(translations)) {
		for _, s := range translations[name] {
			files := s.files(folder)
			mutate(&files, &files.Architecture[0])
			mutate(&files, &files.Experiment)
		}
	}
	files := model.Files{Architecture: []model.File{{Path: "old.yaml", Data: []byte(version1)}}}
	clear(tried)
	mutate(&files, &files.Architecture[0])
}

// eachValue visits the values within n, each with its path of keys.
func eachValue(n *yaml.Node, place string, visit func(*yaml.Node, string)) {
	for i, child := range n.Content {
		below := place + "[]"
		if n.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			below = fmt.Sprint(place, ".", n.Content[i-1].Value)
		}
		visit(child, below)
		eachValue(child, below, visit)
	}
}
