package sweepview

import (
	"maps"
	"slices"
	"strings"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/page"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/sweep"
)

// pageRows bounds the tables of a page. summary.json has every point.
const pageRows = 2000

func (v sweepView) Page() *page.Page {
	p := &page.Page{Kind: "Sweep", Title: v.title(), Facts: v.facts()}
	p.Verdict, p.Tone = v.verdict()
	caveats := view.Caveats(nil, v.Warnings, !v.Conclusive)
	if assumed := view.Assumed(v.Assumptions); assumed != "" {
		caveats = append([]page.Block{page.Note(assumed)}, caveats...)
	}
	if len(v.Axes) == 0 {
		p.Kind = "Repeated runs"
		p.Add("summary", "Summary", slices.Concat(v.details(new(v.Whole(0))), v.gapNotes(), caveats)...)
		return p
	}
	p.Add("summary", "Summary", append(v.summary(), caveats...)...)
	p.Add("curves", "Curves", append(v.gapNotes(), v.curves()...)...)
	p.Add("map", "Heat maps", v.heatMaps()...)
	p.Add("effects", "What matters most", v.effectTables()...)
	p.Add("settings", "Settings", page.Table{Table: v.pointTable(v.firstPoints(pageRows))},
		page.Note(v.tableNote()+" "+view.LeftOut(len(v.Points), pageRows, "settings")))
	if len(v.Points) > 1 {
		p.Add("differences", "Differences", page.Table{Table: v.differenceTable()},
			page.Note("Each setting less the first, "+v.setting(&v.Points[0])+
				". Runs are paired by seed, which cancels the luck that they share. "+
				"A grey difference has an interval that includes 0."))
	}
	return p
}

// summary shows one setting, the cheapest at each load, and then what matters most.
func (v sweepView) summary() []page.Block {
	best, tag := v.featured()
	blocks := []page.Block{v.tiles(best)}
	lead := page.Sentence{
		Tag: tag, Text: "These figures are for " + v.setting(best) + ".", Link: "#settings", LinkText: "Show",
	}
	if v.hasObjectives() {
		blocks, lead.Text = append(blocks, page.Table{Table: v.verdictTable(best)}), lead.Text+" "+passSentence(best)
	}
	if t, note := view.Top(v.cheapestTable(), pageRows, "loads"); len(t.Rows) > 0 {
		blocks = append(blocks, page.Table{Title: "The cheapest at each load", Table: t})
		if note != "" {
			blocks = append(blocks, page.Note(note))
		}
	}
	sentences := page.Sentences{lead}
	for _, sentence := range v.leadingAxes() {
		sentences = append(sentences, page.Sentence{Tag: "Effect", Text: sentence, Link: "#effects", LinkText: "Show"})
	}
	return append(blocks, page.Lead{page.Heading("What the sweep shows"), sentences})
}

// featured returns the setting that the verdict rests on: the worst of a sweep in which all must pass and some do not,
// or else the cheapest, or else the best.
func (v sweepView) featured() (point *sweep.Point, tag string) {
	switch {
	case v.All && !v.Passed():
		return v.worst(), "Worst"
	case v.hasCheapest():
		return &v.Points[v.Cheapest[0]], "Cheapest"
	}
	return new(slices.MaxFunc(v.Points, byMerit)), "Best"
}

// worst returns the worst of the settings that miss their objectives, of which there must be one.
func (v sweepView) worst() (worst *sweep.Point) {
	for i := range v.Points {
		if p := &v.Points[i]; !p.Met && (worst == nil || byMerit(*p, *worst) < 0) {
			worst = p
		}
	}
	return worst
}

// byMerit orders settings by the runs that pass, and then by the requests that succeed.
// Speed only breaks ties, since a setting can be fast by failing.
func byMerit(a, b sweep.Point) int {
	merits := func(p *sweep.Point) []float64 {
		return []float64{
			text.Value(p.Passed.Mean), text.Value(p.Metrics[model.Success].Mean),
			-text.Value(p.Metrics[model.Mean].Mean),
		}
	}
	return slices.Compare(merits(&a), merits(&b))
}

// tileLabel names a key metric as the page of a run does.
func tileLabel(metric string) string {
	switch metric {
	case model.Mean:
		return "Mean of succeeded"
	case "p99":
		return "p99 of succeeded"
	case sweep.Attempts:
		return "Attempts per request"
	}
	return strings.ToUpper(metric[:1]) + metric[1:]
}

func (v sweepView) tiles(p *sweep.Point) (tiles page.Tiles) {
	for _, metric := range append([]string{v.Cost(), model.Availability, model.Mean, "p99"}, v.attempts()...) {
		i, format := p.Metrics[metric], formatOf(metric)
		tiles = append(tiles, page.Tile{
			Label: tileLabel(metric), Value: format(text.Value(i.Mean)), Detail: rangeText(i, format),
		})
	}
	return tiles
}

func (v sweepView) details(p *sweep.Point) []page.Block {
	blocks := []page.Block{v.tiles(p)}
	if v.hasObjectives() {
		blocks = append(blocks, page.Table{Table: v.verdictTable(p)})
	}
	counts := []string{"sent", "succeeded", "degraded", "failed", "unfinished", model.Availability, model.Success}
	metrics := slices.Concat(counts, model.TimeMetrics(), []string{"max"})
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(p.Metrics)), func(name string) bool {
		return slices.Contains(metrics, name)
	})
	return append(blocks, page.Table{Title: "Metrics", Table: v.intervalTable(p, append(metrics, others...))},
		page.Note(v.timesNote()))
}
