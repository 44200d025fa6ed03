package outdir

import (
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/misim/misim/internal/lazy"
)

// device matches the names that Windows keeps for devices, whatever extension follows.
var device = lazy.Regexp(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`)

// SafeName turns a user's text into one part of a path that every system accepts.
func SafeName(name string) string {
	const longest = 48 // at four bytes a letter, within the usual 255
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-'
	})
	letters := []rune(strings.TrimLeft(strings.Join(words, "_"), "-"))
	switch name = string(letters[:min(len(letters), longest)]); {
	case name == "":
		return "experiment"
	case device().MatchString(name):
		return name + "_"
	}
	return name
}

// LeadsElsewhere reports whether a name at the top of a folder leads to something of another name, as "Report" leads to
// "report" where letter case is ignored.
func LeadsElsewhere(folder fs.FS, name string) bool {
	if _, err := fs.Stat(folder, name); err != nil {
		return false
	}
	entries, err := fs.ReadDir(folder, ".")
	return err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}
