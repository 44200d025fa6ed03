package suiteview

import (
	"cmp"
	"fmt"
	"io"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/report/internal/page"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/size"
)

// NewSize returns the view of a search for a size.
func NewSize(s *size.Summary) view.View { return sizeView{s} }

type sizeView struct{ *size.Summary }

func (v sizeView) JSON(w io.Writer) error { return text.JSON(w, v.Summary) }

func (v sizeView) verdict() (string, text.Tone) {
	switch {
	case v.Cores == nil && v.Partial:
		return "No fleet was found before the search was cut short.", text.Warn
	case v.Cores == nil:
		return "No number of instances passes. Run misim cure first.", text.Bad
	}
	today := v.priceNote(v.CoresToday)
	if !v.Partial && !v.passesToday() {
		today += ", and fails"
	}
	verdict := fmt.Sprintf("The suite passes with %s%s; today's fleet has %s%s.",
		coresText(*v.Cores), v.priceNote(*v.Cores), text.Digits(v.CoresToday, 4), today)
	switch {
	case v.Partial:
		return verdict + " The search was cut short, so fewer may do.", text.Warn
	case !v.Fewest:
		return verdict + " No service can do with less, but another mix might.", text.Good
	}
	return verdict, text.Good
}

// passesToday is not told by the cores alone: they may be in the wrong services.
func (v sizeView) passesToday() bool { return v.MaxLoad != nil && *v.MaxLoad >= v.Load }

func (v sizeView) priceNote(cores float64) string {
	if v.Price == 0 {
		return ""
	}
	return ", at a price of " + text.Digits(cores*v.Price, 6)
}

func (v sizeView) loadSentence() string {
	switch {
	case v.MaxLoad == nil && v.Partial:
		return ""
	case v.MaxLoad == nil:
		return "Today's fleet passes at no load: “" + v.LimitedBy + "” fails even at a sixteenth of this one."
	}
	load := fmt.Sprintf("%s of this load (--set load=%s)", text.Load(*v.MaxLoad/v.Load), text.Digits(*v.MaxLoad, 6))
	if v.LimitedBy == "" {
		return "Today's fleet passes at " + load + ", the most that was tried."
	}
	return "Today's fleet passes at up to " + load + ". Beyond that, “" + v.LimitedBy + "” fails."
}

func (v sizeView) table() text.Table {
	t := text.Table{Head: []string{"Service", "Today", "Needed", "Cores", "With one less, fails"}}
	for _, s := range v.Services {
		n, sized := v.Instances[s.Name]
		if !sized {
			continue
		}
		needed := text.Whole(n)
		if n > s.Today {
			needed.Tone = text.Warn
		}
		t.Add(text.Word(s.Name), text.Whole(s.Today), needed, text.Figure(float64(n)*s.Cores, text.Number),
			text.Word(s.LimitedBy))
	}
	t.DropBlank("With one less, fails")
	return t
}

func (v sizeView) Brief() *view.Brief {
	const mostServices, mostFailing = 30, 5
	b := &view.Brief{Title: cmp.Or(v.Name, "Size"), Facts: searchFacts(v.Scenarios, v.Seed, v.Runs)}
	b.Verdict, _ = gaps(v.Gaps).qualify(v.verdict())
	b.Table(view.Top(v.table(), mostServices, "services"))
	b.List("Failing with 16 times the instances", failingText(v.Failing, mostFailing))
	gaps(v.Gaps).tell(b)
	b.Say(v.loadSentence(), view.Assumed(v.Assumptions))
	return b
}

func (v sizeView) Page() *page.Page {
	p := &page.Page{Kind: "Size", Title: cmp.Or(v.Name, "Size"), Facts: searchFacts(v.Scenarios, v.Seed, v.Runs)}
	p.Verdict, p.Tone = gaps(v.Gaps).qualify(v.verdict())
	blocks := []page.Block{v.tiles(), page.Paragraph(v.loadSentence())}
	if t := v.table(); len(t.Rows) > 0 {
		blocks = append(blocks, page.Table{Table: t})
	}
	if len(v.Settings) > 0 {
		blocks = append(blocks, page.Note("To try it:"), page.Code(view.SetFlags(v.Settings)))
	}
	p.Add("summary", "Summary", append(blocks, page.Note(view.Assumed(v.Assumptions)))...)
	addFailing(p, "Failing with 16 times the instances", v.Failing, entryAdvice(v.Failing))
	gaps(v.Gaps).addTo(p)
	return p
}

func (v sizeView) tiles() page.Tiles {
	needed := page.Tile{Label: "Cores needed", Value: text.None, Detail: "no fleet was found"}
	if v.Cores != nil {
		needed.Value, needed.Detail = text.Digits(*v.Cores, 4), "with the instances below"
	}
	today := page.Tile{Label: "Cores today", Value: text.Digits(v.CoresToday, 4)}
	load := page.Tile{Label: "Today's greatest load", Value: text.None}
	if v.MaxLoad != nil {
		load.Value, load.Detail = text.Load(*v.MaxLoad/v.Load), "of this load"
	}
	switch {
	case v.passesToday():
		today.Detail, today.Tone = "the suite passes", text.Good
	case !v.Partial:
		today.Detail, today.Tone = "the suite does not pass", text.Bad
		load.Detail = cmp.Or(load.Detail, "it passes at none")
	}
	return page.Tiles{needed, today, load}
}
