package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

// These tests follow each page of the manual as a reader would, in a folder that holds the examples.
//
//   - A console block is a session. A line that begins with "$ " is run. It must exit with 0, or with the N of a
//     comment "# exits N", and print the lines below it. There, … stands for any text, and alone for any lines.
//   - A block whose first line is a comment with a file's name, such as "# misim.yaml", is saved as that file.
//   - A diff block is applied: each "--- FILE" is followed by the lines to take out and the lines to put in.
//   - An sh block needs the reader's own files or servers. Of its misim commands, only the flags are checked.

const elision = "…"

// slowPages have searches that take seconds.
var slowPages = []string{"getting-started.md", "your-system.md", "testing.md", "hunt.md"}

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"../../../../*.md", "../../../../docs/*.md", "../../../../docs/reference/*.md"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[filepath.Clean(path)] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	return pages
}

func TestTheManualsCommandsDoWhatItShows(t *testing.T) {
	t.Parallel()
	for path, page := range manual(t) {
		if !strings.Contains(page, "\n$ misim ") && !strings.Contains(page, "\n$ go run ./cmd/misim ") {
			continue
		}
		t.Run(strings.TrimPrefix(filepath.ToSlash(path), "../../../../"), func(t *testing.T) {
			if testing.Short() && slices.Contains(slowPages, filepath.Base(path)) {
				t.Skip("its searches take seconds")
			}
			t.Parallel()
			r := reader{t, t.TempDir()}
			if filepath.Base(path) == "README.md" { // it is read in a clone
				r.run("misim init Examples")
			} else {
				r.run("misim init .")
			}
			for _, block := range fence.FindAllStringSubmatch(page, -1) {
				r.follow(block[1], block[2])
			}
		})
	}
}

// A reader follows one page.
type reader struct {
	*testing.T
	folder string
}

var (
	fileHeading = regexp.MustCompile(`\A# ([\w/-]+\.\w+)\n`)
	prompt      = regexp.MustCompile(`(?m)^\$ `)
	exitComment = regexp.MustCompile(` +# exits (\d+)$`)
	diffHunk    = regexp.MustCompile(`(?m)^--- (.+)\n((?:-.*\n)+)((?:\+.*\n)*)`)
	diffSign    = regexp.MustCompile(`(?m)^[-+]`)
)

func (r *reader) follow(language, text string) {
	switch name := fileHeading.FindStringSubmatch(text); {
	case language == "console":
		for _, step := range prompt.Split(joinContinued(text), -1)[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			r.check(line, shown)
		}
	case language == "diff":
		for _, hunk := range diffHunk.FindAllStringSubmatch(text, -1) {
			r.edit(hunk[1], diffSign.ReplaceAllString(hunk[2], ""), diffSign.ReplaceAllString(hunk[3], ""))
		}
	case name != nil:
		r.write(name[1], text)
	}
}

func joinContinued(text string) string { return strings.ReplaceAll(text, "\\\n", " ") }

func (r *reader) check(line, shown string) {
	want := 0
	if comment := exitComment.FindStringSubmatch(line); comment != nil {
		want, _ = strconv.Atoi(comment[1])
	}
	printed, code := r.run(exitComment.ReplaceAllString(line, ""))
	if code != want {
		r.Fatalf("%s\nexits with %d, want %d:\n%s", line, code, want, printed)
	}
	// Other processors fuse a multiplication and an addition, which rounds differently and can change a run's figures.
	if runtime.GOARCH == "amd64" && !shows(shown, printed) {
		r.Errorf("%s\nprints:\n%s\nbut the page shows:\n%s", line, printed, shown)
	}
}

// shows reports whether a page's text stands for an output. Blank lines at the end of either do not count.
func shows(shown, printed string) bool {
	pattern := `\A`
	for line := range strings.Lines(strings.TrimRight(shown, "\n") + "\n") {
		if line == elision+"\n" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), elision, ".*")
		}
	}
	return regexp.MustCompile(pattern + `\z`).MatchString(strings.TrimRight(printed, "\n") + "\n")
}

// run returns what a command line prints on the terminal, and its exit code.
func (r *reader) run(line string) (printed string, code int) {
	line, target, redirected := strings.Cut(line, " > ")
	words := fields(r.T, line)
	switch words[0] {
	case "cd":
		r.folder = filepath.Join(r.folder, words[1])
		return "", 0
	case "git":
		if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
			r.Skip("the rest of the page needs git")
		}
	case "misim":
	default:
		r.Fatalf("%s: only misim, git and cd are run; show other programs in an sh block", line)
	}
	var terminal, file strings.Builder
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = r.folder, readersEnvironment(), &terminal, &terminal
	if redirected {
		command.Stdout = &file
	}
	if err := command.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			r.Fatalf("%s: %v", line, err)
		}
	}
	if redirected {
		r.write(target, file.String())
	}
	return filepath.ToSlash(terminal.String()), command.ProcessState.ExitCode()
}

// readersEnvironment keeps git from the settings of whoever runs the tests, and from the repository of a hook.
func readersEnvironment() []string {
	variables := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	return append(variables, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
}

// fields splits a command line as a shell does. "go run ./cmd/misim" becomes "misim".
func fields(t *testing.T, line string) []string {
	t.Helper()
	line = strings.Replace(line, "go run ./cmd/misim", "misim", 1)
	words, err := shell.Fields(line, func(string) string { return "" })
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return words
}

func (r *reader) write(name, text string) {
	if err := os.WriteFile(filepath.Join(r.folder, name), []byte(text), 0o644); err != nil {
		r.Fatal(err)
	}
}

func (r *reader) edit(name, before, after string) {
	data, err := os.ReadFile(filepath.Join(r.folder, name))
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	if err != nil || strings.Count(text, before) != 1 {
		r.Fatalf("%s must have %q once (%v)", name, before, err)
	}
	r.write(name, strings.Replace(text, before, after, 1))
}

func TestAPageMayLeaveOutOnlyWhatItMarks(t *testing.T) {
	const printed = "Pass: 3 of 3.\n\nReport: Report/a_2026/report.html\n"
	for shown, want := range map[string]bool{
		printed:                             true,
		"Pass: 3 of 3.\n…\n":                true,
		"…\nReport: Report/…/report.html\n": true,
		"":                                  false,
		"Pass: 3 of 3.\n":                   false,
		"Pass: 2 of 3.\n…\n":                false,
		"Pass: …\n":                         false,
		"…\nReport: …\nPass: 3 of 3.\n":     false,
	} {
		if shows(shown, printed) != want {
			t.Errorf("%q: want %v", shown, want)
		}
	}
}

func TestTheCommandsThatTheManualCannotRunHaveRealFlags(t *testing.T) {
	commands := regexp.MustCompile(`(?m)^(?:misim|go run \./cmd/misim) [^#>|\n]*`)
	for path, page := range manual(t) {
		for _, block := range fence.FindAllStringSubmatch(page, -1) {
			if block[1] != "sh" {
				continue
			}
			for _, line := range commands.FindAllString(joinContinued(block[2]), -1) {
				command, args, err := NewRoot().Find(fields(t, line)[1:])
				if err == nil {
					command.InitDefaultHelpFlag()
					command.InitDefaultVersionFlag()
					err = command.ParseFlags(args)
				}
				if err != nil {
					t.Errorf("%s: %s: %v", path, line, err)
				}
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	links, pages := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), manual(t)
	headings := map[string]map[string]bool{}
	for path, page := range pages {
		headings[path] = anchors(page)
	}
	for path, page := range pages {
		for _, link := range links.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if link[2] != "" && !headings[target][link[2]] {
				t.Errorf("%s: %s has no heading #%s", path, target, link[2])
			}
		}
	}
}

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) map[string]bool {
	found := map[string]bool{}
	for _, title := range heading.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
		unique := name
		for n := 1; found[unique]; n++ {
			unique = fmt.Sprintf("%s-%d", name, n)
		}
		found[unique] = true
	}
	return found
}
