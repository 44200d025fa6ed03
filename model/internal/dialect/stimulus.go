package dialect

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/internal/doc"
)

var verbs = []string{"LOAD", "KILL", "START", "RESTART", "DELAY"}

// A clause is one part of a scenario's stimulus. Its values are text, for the native loader to check.
type clause struct {
	verb      string
	path      string // of LOAD
	repeats   bool   // of LOAD~
	service   string // "" for the artifact
	instances string // of KILL, START and RESTART
	time      string
	delay     string
	duration  string // of DELAY; "" for ever
}

// A path may hold the word "and", so in any other case than capitals it joins clauses only before a verb.
var conjunction = lazy.Regexp(`\sAND(?:\s|$)|(?i)\sand\s+((?:` + strings.Join(verbs, "|") + `)[\s~@])`)

func splitClauses(stimulus string) (clauses []string) {
	from := 0
	for _, match := range conjunction().FindAllStringSubmatchIndex(stimulus, -1) {
		clauses, from = append(clauses, strings.TrimSpace(stimulus[from:match[0]])), match[1]
		if match[2] >= 0 {
			from = match[2]
		}
	}
	return append(clauses, strings.TrimSpace(stimulus[from:]))
}

// parseClause needs to know the services because a name may end in a number.
func parseClause(text string, isService func(string) bool) (clause, error) {
	rest := strings.TrimLeftFunc(text, unicode.IsLetter)
	word := text[:len(text)-len(rest)]
	c := clause{verb: strings.ToUpper(word)}
	if !slices.Contains(verbs, c.verb) {
		return c, fmt.Errorf("unknown verb %q%s", word, doc.Suggest(word, verbs))
	}
	if c.verb == "LOAD" {
		rest, c.repeats = strings.CutPrefix(rest, "~")
		c.path = strings.Trim(strings.TrimSpace(rest), `"'`)
		if c.path == "" {
			return c, errors.New("expected the path of a load file after LOAD")
		}
		return c, nil
	}
	at := strings.LastIndexByte(rest, '@')
	if at < 0 || strings.TrimSpace(rest[at+1:]) == "" {
		return c, errors.New(`expected a time at its end, as in "@60"`)
	}
	c.service, c.time = strings.TrimSpace(rest[:at]), strings.TrimSpace(rest[at+1:])
	if c.verb == "DELAY" {
		return c, c.parseDelay()
	}
	service, last := cutLastWord(c.service)
	if _, err := strconv.Atoi(last); err == nil && !isService(c.service) {
		c.service, c.instances = service, last
	}
	return c, nil
}

func (c *clause) parseDelay() error {
	c.service, c.delay = cutLastWord(strings.NewReplacer(" +- ", "+-", " +-", "+-", "+- ", "+-").Replace(c.service))
	if c.delay == "" {
		return errors.New(`expected a delay, as in "DELAY 0.5+-0.2@90~60"`)
	}
	c.time, c.duration, _ = strings.Cut(c.time, "~")
	return nil
}

func cutLastWord(text string) (before, last string) {
	before = strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	return strings.TrimSpace(before), text[len(before):]
}
