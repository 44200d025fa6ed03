package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return pages
}

// Commands in sh blocks run in order, in a folder that holds the examples. Those in console blocks need the reader's own files.
func TestTheManualsCommandsRun(t *testing.T) {
	blocks, total := regexp.MustCompile("(?s)```sh\n(.*?)```"), 0
	for path, page := range manual(t) {
		lines := []string{"misim init ."}
		for _, block := range blocks.FindAllStringSubmatch(page, -1) {
			lines = append(lines, strings.Split(strings.ReplaceAll(block[1], "\\\n", " "), "\n")...)
		}
		lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "misim ") })
		total += len(lines) - 1
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			for _, line := range lines {
				runLine(t, folder, line)
			}
		})
	}
	if total < 20 {
		t.Errorf("only %d commands were found", total)
	}
}

func runLine(t *testing.T, folder, line string) {
	t.Helper()
	line, _, _ = strings.Cut(line, "  #")
	line, target, redirected := strings.Cut(line, " > ")
	words, err := shell.Fields(line, func(string) string { return "" })
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	var stderr strings.Builder
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Stderr = folder, &stderr
	out, err := command.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || failure.ExitCode() != exitMissed && failure.ExitCode() != exitInconclusive) {
		t.Fatalf("%s: %v\n%s", line, err, stderr.String())
	}
	if redirected {
		if err := os.WriteFile(filepath.Join(folder, strings.TrimSpace(target)), out, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([^):#]+)[#)]`)
	for path, page := range manual(t) {
		for _, link := range links.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
