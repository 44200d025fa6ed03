package cli

import (
	"encoding"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/misim/misim/report"
)

// seedFlag is --seed.
type seedFlag struct {
	value int64
	flags *pflag.FlagSet
}

func (s *seedFlag) add(flags *pflag.FlagSet) {
	s.flags = flags
	flags.Int64Var(&s.value, "seed", 0, "use the seed `N`, whatever the file says")
}

// choose returns the flag's seed, or else the file's, or else draws one and says so.
func (s *seedFlag) choose(command *cobra.Command, fromFile *int64) int64 {
	switch {
	case s.flags.Changed("seed"):
		return s.value
	case fromFile != nil:
		return *fromFile
	}
	seed := rand.Int64N(1e9)
	command.PrintErrf("Drew the seed %d; repeat this run with --seed %d\n", seed, seed)
	return seed
}

// A countFlag takes a whole number with a lower bound.
type countFlag struct {
	target *int
	least  int
}

// addCount declares a countFlag.
func addCount(flags *pflag.FlagSet, target *int, name string, preset, least int, usage string) {
	*target = preset
	flags.Var(countFlag{target, least}, name, usage)
}

// addJobs declares --jobs. 0 stands for one on each core.
func addJobs(flags *pflag.FlagSet, target *int) {
	flags.VarP(countFlag{target, 0}, "jobs", "j", "make up to `N` runs at once (default one for each core)")
}

func (f countFlag) String() string { return strconv.Itoa(*f.target) }

func (countFlag) Type() string { return "int" }

func (f countFlag) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < f.least {
		return fmt.Errorf("expected a whole number from %d on, found %q", f.least, text)
	}
	*f.target = n
	return nil
}

// A fileFlag takes one file. Since a second -a overlays the first, a second of these must not silently replace it.
type fileFlag string

func (f *fileFlag) String() string { return string(*f) }

func (*fileFlag) Type() string { return "file" }

func (f *fileFlag) Set(path string) error {
	if *f != "" {
		return fmt.Errorf("expected one file, found %q and %q", *f, path)
	}
	*f = fileFlag(path)
	return nil
}

// A textFlag takes a value as it is written in a file, such as a time or a share.
type textFlag struct {
	target encoding.TextUnmarshaler
	text   string
}

// addTextFlag declares a textFlag. The preset is what help shows for the value that the target has already.
func addTextFlag(flags *pflag.FlagSet, target encoding.TextUnmarshaler, name, preset, usage string) {
	flags.Var(&textFlag{target, preset}, name, usage)
}

func (f *textFlag) String() string { return f.text }

func (f *textFlag) Type() string { return "value" }

func (f *textFlag) Set(text string) error {
	f.text = text
	return f.target.UnmarshalText([]byte(text))
}

// figuresFlag is --figures.
type figuresFlag []string

func (f *figuresFlag) String() string { return strings.Join(*f, ",") }

func (*figuresFlag) Type() string { return "formats" }

func (f *figuresFlag) Set(list string) error {
	for format := range strings.SplitSeq(strings.ToLower(list), ",") {
		format = strings.TrimSpace(format)
		if format != report.SVG && format != report.PDF {
			return fmt.Errorf("the formats are svg and pdf, not %q", format)
		}
		if !slices.Contains(*f, format) {
			*f = append(*f, format)
		}
	}
	return nil
}
