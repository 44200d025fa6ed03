package saved

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/misim/misim/cmd/misim/internal/results"
	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/compare"
)

// Runs reads and labels the runs to compare, and reports what is wrong with all of them at once. A path is a run's
// folder, one of the files in it, or a summary by itself. It calls warn for each part that a comparison will lack, and
// for runs of different releases.
func Runs(paths []string, warn func(string)) ([]compare.Run, error) {
	var runs []compare.Run
	var problems model.Problems
	var places []string
	for _, path := range paths {
		if slices.Contains(results.Names(false, results.Series), filepath.Base(path)) {
			path = filepath.Dir(path)
		}
		run, err := readRun(path, warn)
		if found, ok := errors.AsType[model.Problems](err); ok {
			problems = append(problems, found...)
		}
		runs, places = append(runs, run), append(places, path)
	}
	for i, label := range labels(places) {
		runs[i].Label = label
	}
	if len(problems) == 0 {
		warnOfMakers(runs, warn)
	}
	return runs, problems.Err()
}

// readRun reads a run's folder, in which only the summary has to be, or a summary by itself.
// Its error is a model.Problems.
func readRun(path string, warn func(string)) (compare.Run, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return Summary(path)
	}
	run, err := Summary(filepath.Join(path, results.Summary))
	if err != nil {
		return run, err
	}
	switch _, absent := os.Stat(filepath.Join(path, results.Series)); {
	case run.Repeats != nil: // they have no curves
	case absent != nil:
		warn(path + " has no " + results.Series + ", so the charts leave it out")
	default:
		run.Series, err = readSeries(filepath.Join(path, results.Series))
		if err != nil {
			return run, err
		}
	}
	inputs := filepath.Join(path, results.Inputs)
	run.Model, err = model.Load(filepath.Join(inputs, results.Architecture), filepath.Join(inputs, results.Experiment))
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		warn("the inputs are not compared: " + reason)
	} else if isEarlier(run) {
		addZeros(run.Model.Architecture)
	}
	return run, nil
}

// labels names runs by the ends of their paths, as many parts as it takes to tell them apart.
func labels(paths []string) []string {
	const mostParts = 4
	names := make([]string, len(paths))
	for n := 1; n <= mostParts; n++ {
		for i, path := range paths {
			if whole, err := filepath.Abs(path); err == nil {
				path = whole
			}
			parts := strings.Split(filepath.ToSlash(path), "/")
			names[i] = strings.Join(parts[max(len(parts)-n, 0):], "/")
		}
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names) {
			return names
		}
	}
	for i, label := range names {
		names[i] = fmt.Sprintf("%d: %s", i+1, filepath.Base(label))
	}
	return names
}
