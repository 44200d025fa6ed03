package outdir

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestASafeNameIsOneThatWindowsTakes(t *testing.T) {
	for text, want := range map[string]string{
		`a:b<c>d"e|f?g*h\i`: "a_b_c_d_e_f_g_h_i",
		"the end.":          "the_end",
		"aux":               "aux_",
		"NUL.":              "NUL_",
		"Com1":              "Com1_",
		"console":           "console",
	} {
		if got := SafeName(text); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}

// caseless ignores letter case, as the file systems of macOS and Windows do.
type caseless struct{ files fstest.MapFS }

func (c caseless) Open(name string) (fs.File, error) {
	for own := range c.files {
		if strings.EqualFold(own, name) {
			name = own
		}
	}
	return c.files.Open(name)
}

func TestANameLeadsElsewhereOnlyToANamesakeInAnotherCase(t *testing.T) {
	holding := func(name string) fstest.MapFS { return fstest.MapFS{name: {Mode: fs.ModeDir}} }
	for about, c := range map[string]struct {
		folder fs.FS
		want   bool
	}{
		"report, where case is ignored": {caseless{holding("report")}, true},
		"Report, where case is ignored": {caseless{holding("Report")}, false},
		"neither":                       {caseless{holding("docs")}, false},
		"report, where case counts":     {holding("report"), false},
	} {
		if got := LeadsElsewhere(c.folder, "Report"); got != c.want {
			t.Errorf("%s: got %v", about, got)
		}
	}
}
