package suiteview

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/page"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/cure"
	"github.com/misim/misim/sim/suite"
)

// NewCure returns the view of a search for a cure.
func NewCure(s *cure.Summary) view.View { return cureView{s} }

type cureView struct{ *cure.Summary }

func (v cureView) JSON(w io.Writer) error { return text.JSON(w, v.Summary) }

func searchFacts(scenarios int, seed int64, runs int) []string {
	return []string{text.Plural(scenarios, "scenario"), "seed " + strconv.FormatInt(seed, 10), text.Plural(runs, "run")}
}

func (v cureView) verdict() (string, text.Tone) {
	still := text.Count(len(v.Failing)) + " of " + text.Plural(v.Scenarios, "scenario")
	switch {
	case v.Cured && v.Failed == 0:
		return "Nothing to cure: no scenario fails.", text.Good
	case v.Cured:
		return fmt.Sprintf("Cured with %s: %s failed, and now none does, on fresh seeds too.",
			sizeText(&v.Cures[0]), text.Plural(v.Failed, "scenario")), text.Good
	case v.Partial:
		return "No cure was found before the search was cut short: " + still + " still failed.", text.Warn
	case len(suite.Failed(v.Failing)) == 0:
		return "Inconclusive: no scenario fails, but no change makes " + still + " safe from an assumed value.",
			text.Warn
	case v.Closest != nil:
		return fmt.Sprintf("No cure. With %s, which came closest, %s still failed, where %s did before.",
			sizeText(v.Closest), still, text.Count(v.Failed)), text.Bad
	}
	return "No cure: no change of configuration helped, and " + still + " failed.", text.Bad
}

func sizeText(c *cure.Cure) string {
	size := text.Plural(len(c.Changes), "change")
	if c.Cores > 0 {
		return size + " and " + coresText(c.Cores) + " more"
	}
	return size
}

func coresText(cores float64) string {
	if cores == 1 {
		return "1 core"
	}
	return text.Digits(cores, 4) + " cores"
}

// shown returns the cures or, without any, what came closest.
func (v cureView) shown() []cure.Cure {
	if v.Closest != nil && !v.Cured {
		return []cure.Cure{*v.Closest}
	}
	return v.Cures
}

func (v cureView) Brief() *view.Brief {
	const mostChanges, mostFailing = 12, 5
	b := &view.Brief{Title: cmp.Or(v.Name, "Cure"), Facts: searchFacts(v.Scenarios, v.Seed, v.Runs)}
	b.Verdict, _ = gaps(v.Gaps).qualify(v.verdict())
	for i, c := range v.shown() {
		if i > 0 {
			b.Say("Or: " + text.Some(settingsText(&c), 4) + extraCores(&c) + ".")
			continue
		}
		for k := range view.UpTo(c.Changes, mostChanges) {
			change := &c.Changes[k]
			b.Numbered(k+1, changeText(&change.Change), []string{whyText(change), costText(change)})
		}
		b.Say(view.LeftOut(len(c.Changes), mostChanges, "changes"))
	}
	b.List(v.leftTitle(), failingText(v.Failing, mostFailing))
	b.Say(entryAdvice(v.Failing))
	gaps(v.Gaps).tell(b)
	return b
}

func (v cureView) leftTitle() string {
	if len(suite.Failed(v.Failing)) == 0 {
		return "Inconclusive until a value is measured"
	}
	return "Still failing"
}

// entryAdvice is for scenarios that fail between users and an entry, where only the experiment has a say.
func entryAdvice(failing []suite.Result) string {
	for i := range failing {
		t := failing[i].Test
		sendsToIt := func(g model.Generator) bool { return g.Service == t.Target }
		if t != nil && strings.Contains(t.Name, ": instance ") &&
			slices.ContainsFunc(t.Experiment.Generators, sendsToIt) {
			return "Users call " + t.Target + " directly. If a gateway or their client times out and retries, " +
				"give the experiment's generators that policy: a cure leaves them alone."
		}
	}
	return ""
}

func failingText(results []suite.Result, most int) (items []string) {
	for i := range view.UpTo(results, most) {
		items = append(items, results[i].Name+": "+outcomeText(&results[i])+".")
	}
	if len(results) > most {
		items = append(items, "The report has "+text.Count(len(results)-most)+" more.")
	}
	return items
}

func settingsText(c *cure.Cure) (settings []string) {
	for _, s := range c.Settings() {
		settings = append(settings, s.String())
	}
	return settings
}

func extraCores(c *cure.Cure) string {
	if c.Cores > 0 {
		return ", with " + coresText(c.Cores) + " more"
	}
	return ""
}

func whyText(c *cure.Change) string {
	parts := []string{effectOf(c).helps + "."}
	if c.SwitchesOn != "" {
		parts = append(parts, "This switches on "+c.SwitchesOn+", with its defaults otherwise.")
	}
	if c.NeededFor != "" {
		parts = append(parts, "“"+c.NeededFor+"” needs it.")
	}
	switch {
	case c.Least != "" && c.Least == c.Most:
		parts = append(parts, "The next values on either side do not work.")
	case c.Least != "" && c.Most != "":
		parts = append(parts, fmt.Sprintf("From %s to %s works.", c.Least, c.Most))
	case c.Least != "":
		parts = append(parts, fmt.Sprintf("From %s up works.", c.Least))
	case c.Most != "":
		parts = append(parts, fmt.Sprintf("Up to %s works.", c.Most))
	}
	return strings.Join(parts, " ")
}

func costText(c *cure.Change) string { return "Cost: " + effectOf(c).costs + "." }

func (v cureView) Page() *page.Page {
	p := &page.Page{Kind: "Cure", Title: cmp.Or(v.Name, "Cure"), Facts: searchFacts(v.Scenarios, v.Seed, v.Runs)}
	p.Verdict, p.Tone = gaps(v.Gaps).qualify(v.verdict())
	for i, c := range v.shown() {
		t := text.Table{Head: []string{"Path", "Is", "Set to", "Where"}}
		var sentences page.Sentences
		for k := range c.Changes {
			change := &c.Changes[k]
			t.Add(changeCells(&change.Change)...)
			reason := whyText(change) + " " + costText(change)
			sentences = append(sentences, page.Sentence{Tag: change.Knob(), Text: reason})
		}
		title := []string{"The cure", "Another cure", "A third cure"}[min(i, 2)]
		if !v.Cured {
			title = "What came closest"
		}
		p.Add("cure-"+strconv.Itoa(i+1), title, page.Table{Table: t}, sentences,
			page.Note("To try it"+extraCores(&c)+":"), page.Code(view.SetFlags(c.Settings())))
	}
	addFailing(p, v.leftTitle(), v.Failing, entryAdvice(v.Failing))
	gaps(v.Gaps).addTo(p)
	if len(p.Sections) == 0 {
		p.Add("summary", "Summary", page.Paragraph("The model is fine as it is."))
	}
	return p
}

func addFailing(p *page.Page, title string, results []suite.Result, note string) {
	if len(results) > 0 {
		t := scenarioTable(suite.Ranked(slices.Clone(results)), nil)
		p.Add("failing", title, page.Table{Table: t}, page.Note(note))
	}
}
