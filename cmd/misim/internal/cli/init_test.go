package cli

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	examples "github.com/misim/misim/Examples"
)

// quietly runs misim in a folder, and fails the test if it fails or warns.
func quietly(t *testing.T, folder string, args ...string) {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "misim", args...)
	command.Dir, command.Stderr = folder, &stderr
	if err := command.Run(); err != nil || stderr.Len() > 0 {
		t.Fatalf("misim %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
}

var schemaLine = regexp.MustCompile(`^(?:\{ "\$schema": "([^"]*)",|# yaml-language-server: \$schema=(.*)\n)`)

// checkAsAnEditor follows a file's first line to a schema, and holds the file to it.
func checkAsAnEditor(t *testing.T, file string) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
	}
	content, err := os.ReadFile(file)
	must(err)
	line := schemaLine.FindStringSubmatch(string(content))
	if line == nil {
		t.Fatalf("%s names no schema", file)
	}
	text, err := os.ReadFile(filepath.Join(filepath.Dir(file), line[1]+line[2]))
	must(err)
	var schema jsonschema.Schema
	must(json.Unmarshal(text, &schema))
	resolved, err := schema.Resolve(nil)
	must(err)
	var document any
	if filepath.Ext(file) == ".json" {
		must(json.Unmarshal(content, &document))
	} else {
		must(yaml.Unmarshal(content, &document))
	}
	must(resolved.Validate(document))
}

func TestAnEditorFindsTheSchemaOfEachModelFileThatMisimWrites(t *testing.T) {
	folder := t.TempDir()
	quietly(t, folder, "init", ".")
	foreign := regexp.MustCompile(`^flink/|/k8s/|/(traces\.json|workflow\.yaml)$`)
	err := fs.WalkDir(examples.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !foreign.MatchString(name) {
			checkAsAnEditor(t, filepath.Join(folder, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	quietly(t, folder, "convert", "--strict", "-a", examples.Architecture, "-e", examples.Experiment, "-O", "converted")
	quietly(t, folder, "import", "hidden-weakness/traces.json", "--sample-rate", "1%", "-O", "imported")
	for _, written := range []string{"converted", "imported"} {
		checkAsAnEditor(t, filepath.Join(folder, written, "architecture.json"))
		checkAsAnEditor(t, filepath.Join(folder, written, "experiment.json"))
	}

	experiments, _ := fs.Glob(os.DirFS(folder), "*/experiment.json")
	for _, experiment := range experiments {
		args := []string{"check", "--strict", "-e", experiment, "-a", path.Dir(experiment) + "/architecture.json"}
		if cure := path.Dir(experiment) + "/cure.json"; exists(filepath.Join(folder, cure)) {
			args = append(args, "-a", cure)
		}
		quietly(t, folder, args...)
	}
}

func TestInitLeavesTheExamplesOfACloneAlone(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(filepath.Join(folder, "Examples"), examples.FS); err != nil {
		t.Fatal(err)
	}
	quietly(t, folder, "init")
	if added, _ := fs.Glob(os.DirFS(folder), "Examples/.*"); len(added) > 0 {
		t.Errorf("it added %q", added)
	}
}
