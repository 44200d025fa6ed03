package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/sweep"
)

func (s *sweepCommand) addAll(flags *pflag.FlagSet) {
	flags.BoolVar(&s.all, "all", false,
		"exit with 3 unless every setting meets the objectives; without it, one is enough")
}

// checkAll refuses a gate that could never fail.
func (s *sweepCommand) checkAll(plan *sweep.Plan) error {
	if s.all && !plan.IsGate() {
		return usageError("--all asks that every setting meets the objectives, and the experiment has none")
	}
	return nil
}

// axisFlag is --vary, which begins an axis, and --with, which joins the last one.
type axisFlag struct {
	axes *[]model.Axis
	with bool
}

func (f axisFlag) String() string { return "" }

func (f axisFlag) Type() string { return "axis" }

func (f axisFlag) Set(text string) error {
	axis, err := model.ParseAxis(text)
	switch last := len(*f.axes) - 1; {
	case err != nil:
		return err
	case !f.with:
		*f.axes = append(*f.axes, axis)
	case last < 0:
		return errors.New("it goes after a --vary")
	default:
		(*f.axes)[last].With = append((*f.axes)[last].With, axis)
	}
	return nil
}

// shardFlag is --shard.
type shardFlag sweep.Shard

func (f *shardFlag) String() string { return sweep.Shard(*f).String() }

func (f *shardFlag) Type() string { return "shard" }

func (f *shardFlag) Set(text string) error {
	index, of, _ := strings.Cut(text, "/")
	f.Index, _ = strconv.Atoi(index)
	f.Of, _ = strconv.Atoi(of)
	if f.Index < 1 || f.Index > f.Of || f.Of > model.MaxSweepRuns {
		return fmt.Errorf("expected I/N with I from 1 to N and N up to %d, such as 2/8, found %q",
			model.MaxSweepRuns, text)
	}
	return nil
}
