package suiteview

import (
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/report/internal/page"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/suite"
)

// gaps are those that a cure or a size leaves open.
type gaps []suite.Gap

const gapsTitle = "To correct or waive"

// qualify keeps a verdict from being good while there are any.
func (all gaps) qualify(verdict string, tone text.Tone) (string, text.Tone) {
	if len(all) == 0 || tone != text.Good {
		return verdict, tone
	}
	return verdict + " That is inconclusive: these files may do harm that no scenario can show.", text.Warn
}

func (all gaps) tell(b *view.Brief) {
	const most = 5
	var items []string
	for i := range view.UpTo(all, most) {
		items = append(items, all[i].Name+": "+all[i].Reason+".")
	}
	b.List(gapsTitle, items)
	b.Say(view.LeftOut(len(all), most, "gaps"))
}

func (all gaps) addTo(p *page.Page) {
	t := text.Table{Head: []string{"Gap", "Why"}}
	for _, g := range all {
		t.Add(text.Word(g.Name), text.Word(g.Reason))
	}
	if len(all) > 0 {
		p.Add("gaps", gapsTitle, page.Table{Table: t})
	}
}
