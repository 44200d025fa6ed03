package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/misim/misim/cmd/misim/internal/saved"
)

const releasedFiles = "testdata/c5c89bb"

// released is a working folder with a copy of what the release c5c89bb wrote.
type released struct {
	*testing.T
	dir string
}

func newReleased(t *testing.T) released {
	t.Parallel()
	r := released{t, t.TempDir()}
	r.must(os.CopyFS(r.dir, os.DirFS(releasedFiles)))
	return r
}

func (r released) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// misim runs a command line, which must give the exit code and say each text on standard error, or else nothing.
func (r released) misim(line string, code int, says ...string) {
	r.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(r.Context(), "misim", strings.Fields(line)...)
	command.Dir, command.Stderr = r.dir, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != code || len(says) == 0 && stderr.Len() > 0 {
		r.Fatalf("misim %s: %v\n%s", line, err, &stderr)
	}
	for _, text := range says {
		if !strings.Contains(stderr.String(), text) {
			r.Errorf("misim %s does not say %q:\n%s", line, text, &stderr)
		}
	}
}

// values holds each value of a file by its place, such as ".total.sent".
type values map[string]string

func (v values) addJSON(place string, data json.RawMessage) {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(data, &members) != nil && json.Unmarshal(data, &items) != nil {
		v[place] = string(data)
	}
	for key, member := range members {
		v.addJSON(place+"."+key, member)
	}
	for i, item := range items {
		v.addJSON(fmt.Sprintf("%s[%d]", place, i), item)
	}
}

func (r released) values(folder, name string) values {
	r.Helper()
	data, err := os.ReadFile(filepath.Join(folder, name))
	r.must(err)
	v := values{}
	if filepath.Ext(name) == ".json" {
		v.addJSON("", data)
		return v
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	r.must(err)
	for i, row := range rows[1:] {
		for column, field := range row {
			v[fmt.Sprintf("%s[%d]", rows[0][column], i)] = field
		}
	}
	return v
}

// keeps checks that each value of a file of the release is among today's, in the same place.
func (r released) keeps(name string, today values) {
	r.Helper()
	then := r.values(releasedFiles, name)
	if len(then) == 0 {
		r.Errorf("%s has no values", name)
	}
	for place, value := range then {
		if today[place] != value {
			r.Errorf("%s: %s was %s, and is %s", name, place, value, today[place])
		}
	}
}

func (r released) keepsIn(name, written string) {
	r.Helper()
	r.keeps(name, r.values(r.dir, written))
}

func TestSummariesOfTheReleaseAreReadWhole(t *testing.T) {
	r := newReleased(t)
	for _, name := range []string{"run/summary.json", "runs/summary.json"} {
		run, err := saved.Summary(filepath.Join(r.dir, name))
		r.must(err)
		var again bytes.Buffer
		encoder := json.NewEncoder(&again)
		encoder.SetEscapeHTML(false)
		if run.Summary != nil {
			r.must(encoder.Encode(run.Summary))
		} else {
			r.must(encoder.Encode(run.Repeats))
		}
		read := values{}
		read.addJSON("", again.Bytes())
		r.keeps(name, read)
	}
}

func TestRunsOfTheReleaseCompareAsTheyDid(t *testing.T) {
	r := newReleased(t)
	r.misim("compare run bigger --max-regression p99=10%,availability=1% -O today", 0)
	r.keepsIn("compared/summary.json", "today/summary.json")
	r.misim("compare runs run -O today", 0)
	r.keepsIn("runs-compared/summary.json", "today/summary.json")
}

func TestInputsOfTheReleaseRunWithEveryValue(t *testing.T) {
	r := newReleased(t)
	const inputs = "--strict -a run/inputs/architecture.json -e run/inputs/experiment.json "
	r.misim(inputs+"-O today", exitMissed) // as it did: over 1 % of the answers are degraded, so p99 has no value
	r.keepsIn("run/inputs/architecture.json", "today/inputs/architecture.json")
	r.keepsIn("run/inputs/experiment.json", "today/inputs/experiment.json")

	// The release took no time where its inputs name none, so these are not the same inputs.
	r.misim("compare run today -O both", 0, "run was made by an earlier release of misim")
	found := r.values(r.dir, "both/summary.json")
	if found[".differences[0].path"] != `"web.detection"` || found[".differences[0].values[0]"] != "\"0\"" {
		t.Errorf("the first difference is %s", found[".differences[0].path"])
	}
	r.misim("compare runs today -O both", 0, "runs was made by an earlier release of misim")
}

func TestSweepsOfTheReleaseMergeToWhatTheyGave(t *testing.T) {
	r := newReleased(t)
	for folders, into := range map[string]string{"shard1 shard2 -O today": "today", "sweep": "sweep"} {
		r.misim("sweep merge "+folders, exitMissed)
		r.keepsIn("sweep/summary.json", into+"/summary.json")
		r.keepsIn("sweep/results.csv", into+"/results.csv")
	}
}

func TestTodaysRunsNeverJoinASweepOfTheRelease(t *testing.T) {
	r := newReleased(t)
	contents := func() values {
		v, folder := values{}, os.DirFS(filepath.Join(r.dir, "shard1"))
		r.must(fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, err error) error {
			data, _ := fs.ReadFile(folder, name) // a folder has none
			v[name] = string(data)
			return err
		}))
		return v
	}
	before := contents()
	const sweep = "sweep -a architecture.yaml -e experiment.yaml --vary db.instances=1,2 --runs 2 "
	says := []string{"an earlier release of misim", "results change between releases", "It is left as it is"}
	r.misim(sweep+"-O shard1", exitBadInput, says...)
	r.misim(sweep+"--shard 2/2 -O today", 0)
	r.misim("sweep merge today shard1 -O shard1", exitBadInput, says...)
	r.misim("sweep merge shard1", exitBadInput, "shard 2/2 is missing", "an earlier release of misim, which alone can finish it")
	if !maps.Equal(before, contents()) {
		t.Error("the folder has changed")
	}
}
