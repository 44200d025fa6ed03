// Package sweepdir keeps a sweep's plan and its finished runs in a folder, so that
// the sweep can be resumed, shared between processes, and merged.
//
// The folder holds sweep-plan.json and, under runs/, a journal for each process that has worked on it.
package sweepdir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/internal/version"
	"github.com/misim/misim/model"
	"github.com/misim/misim/schemas"
	"github.com/misim/misim/sim/sweep"
)

// format is the version of a folder's layout: of the plan file and of the journals.
const format = 1

const (
	planName    = "sweep-plan.json"
	journalsDir = "runs"
)

type planFile struct {
	Format int `json:"format"`
	*sweep.Plan
}

// ErrNoSweep says that a folder holds no sweep.
var ErrNoSweep = errors.New("there is no sweep here")

// A Store is a sweep's folder, with the runs that have been read from it.
type Store struct {
	Path    string
	Results *sweep.Results
	read    map[string]int64 // how far each journal has been read
	splits  []int            // the numbers of shards for which journals were written
}

func problem(path, message string) error { return model.Problems{{File: path, Message: message}} }

// Open reads a folder's plan and runs. It fails with ErrNoSweep, or with a model.Problems.
func Open(path string) (*Store, error) {
	plan, err := readPlan(filepath.Join(path, planName))
	if err != nil {
		return nil, err
	}
	s := &Store{Path: path, Results: sweep.NewResults(plan), read: map[string]int64{}}
	return s, s.Refresh()
}

func readPlan(path string) (*sweep.Plan, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoSweep
	}
	if err != nil {
		return nil, problem(path, "cannot read it: "+errors.Unwrap(err).Error())
	}
	plan, err := parsePlan(data)
	if err != nil {
		return nil, problem(path, err.Error())
	}
	return plan, nil
}

func parsePlan(data []byte) (*sweep.Plan, error) {
	file := planFile{Plan: new(sweep.Plan)}
	err := json.Unmarshal(data, &file)
	if file.Format > format {
		return nil, fmt.Errorf("the sweep is stored in format %d, and this misim reads format %d; use a newer one",
			file.Format, format)
	}
	if err == nil {
		err = schemas.Validate(schemas.SweepPlan, data)
	}
	if err == nil {
		err = file.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("this is not a sweep's plan as misim wrote it: %w", err)
	}
	return file.Plan, nil
}

// Create stores a checked plan in a folder that held no sweep.
// If another process has begun one there since, it joins that or is refused.
func Create(path string, plan *sweep.Plan) (*Store, error) {
	data, err := json.Marshal(planFile{format, plan})
	if err != nil {
		return nil, err
	}
	folder := outdir.Exact(path)
	defer folder.Discard()
	if err := folder.WriteBytes(planName, append(data, '\n')); err != nil {
		return nil, err
	}
	if err := folder.Commit(planName); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	s, err := Open(path)
	if err != nil {
		return nil, err
	}
	return s, s.Expect(plan)
}

// Expect refuses the folder unless its sweep is the one planned, and says how the two differ.
func (s *Store) Expect(plan *sweep.Plan) error {
	own, how := s.Results.Plan, "its model, experiment or settings are not the same"
	switch {
	case own.ID == plan.ID:
		return nil
	case maker(own) != maker(plan):
		return problem(s.Path, fmt.Sprintf("the folder holds a sweep of %s, and runs of %s cannot join it: results "+
			"change between releases. It is left as it is. Only its own release can finish it, and "+
			"'misim sweep merge' reads it once it is whole; for new runs, choose another folder",
			maker(own), maker(plan)))
	case own.Runs != plan.Runs:
		how = fmt.Sprintf("it has %d runs at each point, not %d", own.Runs, plan.Runs)
	case own.Seed != plan.Seed:
		how = fmt.Sprintf("its first seed is %d, not %d", own.Seed, plan.Seed)
	}
	return problem(s.Path, "the folder holds a different sweep: "+how+". It is left as it is; choose another folder")
}

// maker knows a plan from before requests could be late by its metrics.
func maker(plan *sweep.Plan) string {
	return version.Maker(plan.Version, !slices.Contains(plan.Metrics, sweep.Late))
}

// Merge puts the runs of the source folders into the folder that place names, which may be one of them.
// If any run is missing it changes nothing, and the error names the shards.
func Merge(sources []string, place func(*sweep.Plan) string) (*Store, error) {
	var all *Store
	for _, path := range sources {
		source, err := Open(path)
		switch {
		case errors.Is(err, ErrNoSweep):
			return nil, problem(path, "there is no sweep here: "+planName+" is missing")
		case err != nil:
			return nil, err
		case all == nil:
			all = source
			continue
		}
		if err := source.Expect(all.Results.Plan); err != nil {
			return nil, err
		}
		all.splits = append(all.splits, source.splits...)
		for i := range all.Results.Plan.Total() {
			if run := source.Results.Run(i); run != nil {
				all.Results.Add(*run)
			}
		}
	}
	target := place(all.Results.Plan)
	merged, err := Open(target)
	if err == nil {
		if err := merged.Expect(all.Results.Plan); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, ErrNoSweep) {
		return nil, err
	}
	if err := all.complete(); err != nil {
		return nil, err
	}
	if merged == nil {
		merged, err = Create(target, all.Results.Plan)
		if err != nil {
			return nil, err
		}
	}
	whole := sweep.Shard{Index: 1, Of: 1}
	journal := merged.Journal(whole)
	for _, i := range merged.Results.Missing(whole) {
		err = journal.Add(*all.Results.Run(i))
		if err != nil {
			break
		}
	}
	return merged, errors.Join(err, journal.Close())
}

// complete fails if runs are missing, and names their shards in the finest split that was used.
func (s *Store) complete() error {
	total := s.Results.Plan.Total()
	if s.Results.Count() == total {
		return nil
	}
	var hint string
	if own := maker(s.Results.Plan); own != "misim "+version.String() {
		hint = ". It is a sweep of " + own + ", which alone can finish it"
	}
	of := slices.Max(append(s.splits, 1))
	if of == 1 {
		return problem("", fmt.Sprintf("%d of the sweep's %d runs are missing; repeat the command that began it%s",
			total-s.Results.Count(), total, hint))
	}
	var gaps []string
	for i := 1; i <= min(of, total); i++ {
		shard := sweep.Shard{Index: i, Of: of}
		switch missing, size := len(s.Results.Missing(shard)), (total-i)/of+1; {
		case missing == size:
			gaps = append(gaps, fmt.Sprintf("shard %s is missing", shard))
		case missing > 0:
			gaps = append(gaps, fmt.Sprintf("shard %s lacks %d of its %d runs", shard, missing, size))
		}
	}
	return problem("", "cannot merge yet: "+strings.Join(gaps, ", ")+hint)
}
