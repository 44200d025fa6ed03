package runview

import (
	"cmp"
	"slices"

	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report/internal/chart"
	"github.com/misim/misim/report/internal/page"
	"github.com/misim/misim/report/internal/view"
	"github.com/misim/misim/sim/finding"
	"github.com/misim/misim/sim/record"
)

// A runPage is the page of one run while it is put together.
type runPage struct {
	page.Page
	run *review
	// minimal leaves out the sections on single services, entries and requests.
	minimal bool
	marks   []chart.Mark
	// stride is the number of intervals that make one point of a rate, and rateTimes the ends of those points.
	stride    int
	rateTimes []float64
	// anchors holds the ids of the charts and tables that findings may link to.
	anchors map[string]bool
}

// Page is shorter for a minimalistic experiment, and has no charts for one without datapoints.
func (v runView) Page() *page.Page {
	r := newReview(v.result)
	p := &runPage{
		run: r, minimal: r.Experiment.Meta.Report == model.MinimalReport, marks: FaultMarks(&r.Summary),
		anchors: map[string]bool{},
	}
	p.Kind, p.Title, p.Description, p.Facts = "Simulation report", r.title(), r.Experiment.Meta.Description, r.facts()
	if r.Model != "" && r.Model != r.Name {
		p.Facts = append([]string{r.Model}, p.Facts...)
	}
	p.Verdict, p.Tone = r.verdict()
	p.chooseStride()
	shown := p.chooseServices()

	// The summary links to what the other sections hold, so they are made first.
	timeline, users, services, requests := p.timeline(shown), p.users(), p.services(shown), p.requests()
	stateTitle, state := p.state()
	acted, leftOut := view.Top(r.defenceTable(), 500, "defences that acted")
	defences := p.table("defences", "", acted, leftOut)
	p.Add("summary", "Summary", p.summary()...)
	p.Add("timeline", "Timeline", timeline...)
	p.Add("users", "What users saw", users...)
	p.Add("services", "Services", services...)
	p.Add("defence", "Defences", defences...)
	p.Add("state", stateTitle, state...)
	p.Add("requests", "Sample requests", requests...)
	return &p.Page
}

// table returns a titled table that links may lead to, or nothing if it has no rows.
func (p *runPage) table(id, title string, t text.Table, notes ...string) []page.Block {
	if len(t.Rows) == 0 {
		return nil
	}
	p.anchors[id] = true
	blocks := []page.Block{page.Table{ID: id, Title: title, Table: t, Total: id == "entries" && len(t.Rows) > 1}}
	for _, note := range notes {
		if note != "" {
			blocks = append(blocks, page.Note(note))
		}
	}
	return blocks
}

func (p *runPage) summary() []page.Block {
	r := p.run
	blocks := append([]page.Block{p.tiles()}, p.table("objectives", "", view.ObjectiveTable(&r.Summary))...)
	var findings, doubts page.Sentences
	for _, f := range r.Findings {
		findings = append(findings, p.sentence(f))
	}
	if findings != nil {
		blocks = append(blocks, page.Lead{page.Heading("What happened"), findings})
	}
	if assumed := view.Assumed(r.Assumptions); assumed != "" {
		blocks = append(blocks, page.Note(assumed))
	}
	listed := p.link("timeline", "steps", "faults")
	for _, sentence := range r.untested(false) {
		doubts = append(doubts, page.Sentence{
			Tag: "Not tested", Tone: text.Warn, Text: sentence, Link: listed, LinkText: "Show",
		})
	}
	for _, sentence := range r.untested(true) {
		doubts = append(doubts, page.Sentence{Tag: "Waived", Text: sentence, Link: listed, LinkText: "Show"})
	}
	return append(blocks, view.Caveats(doubts, r.Warnings, !r.Conclusive())...)
}

func (p *runPage) tiles() page.Tiles {
	r := p.run
	hurt := page.Tile{
		Label: "Requests hurt", Value: text.Percent(r.Impact.Share),
		Detail: text.Count(r.Impact.Hurt) + " of " + text.Count(r.Total.Judged.Requests()),
	}
	when := page.Tile{
		Label: "Users hurt for", Value: text.Seconds(r.Impact.Seconds),
		Detail: "of " + text.Seconds(r.Duration-r.Warmup),
	}
	if periods := r.Impact.Periods; len(periods) > 0 {
		_, hurt.Tone = r.harm()
		from, to := text.Moment(periods[0].From), text.Moment(periods[len(periods)-1].To)
		switch {
		case len(periods) > 1:
			when.Detail = "between " + from + " and " + to
		case r.found("collapse"):
			when.Detail = "from " + from + " on"
		default:
			when.Detail = "from " + from + " to " + to
		}
	}
	latency := latencyOf(&r.Total)
	tiles := page.Tiles{hurt, when,
		{
			Label: "Availability", Value: text.Percent(r.Total.Availability()),
			Detail: text.Percent(ratio(r.Total.Judged.Degraded, r.Total.Judged.Requests())) + " degraded",
		},
		{Label: "p99 of succeeded", Value: text.Seconds(latency.P99), Detail: "median " + text.Seconds(latency.P50)}}
	if r.found("recovery") || r.found("unrecovered") || r.found("collapse") {
		recovery := page.Tile{
			Label: "Recovery", Value: text.Seconds(text.Value(r.Recovery())), Detail: "the longest after any fault",
		}
		if r.Recovery() == nil {
			recovery.Value, recovery.Detail, recovery.Tone = "None", "before the run ended", text.Bad
		}
		tiles = append(tiles, recovery)
	}
	return tiles
}

// sentence returns a finding with a link to the best evidence for it that the page has.
func (p *runPage) sentence(f finding.Finding) page.Sentence {
	service := "services"
	if s := p.run.named[f.Service]; s != nil {
		service = s.id
	}
	kind := map[string]struct {
		tag      string
		tone     text.Tone
		evidence []string
	}{
		"impact":        {"Impact", text.Bad, []string{"load", "entries"}},
		"wrong":         {"Wrong data", text.Bad, []string{"entries"}},
		"collapse":      {"No recovery", text.Bad, []string{"load", "faults"}},
		"unrecovered":   {"Too soon", text.Warn, []string{"load", "faults"}},
		"ejection":      {"Ejection", text.Warn, []string{"defences"}},
		"budget":        {"Budget", text.Warn, []string{"defences"}},
		"overload":      {"Overload", text.Bad, []string{service + "-cpu"}},
		"saturation":    {"Saturation", text.Warn, []string{service + "-cpu"}},
		"root":          {"Root cause", text.Warn, []string{"roots"}},
		"latency":       {"Slowdown", text.Warn, []string{"latency", "entries"}},
		"pool":          {"Pool", text.Warn, []string{"defences", "pools"}},
		"cache":         {"Cold cache", text.Warn, []string{"hit-rate", "caches"}},
		"amplification": {"Retries", text.Warn, []string{service + "-calls"}},
		"breaker":       {"Breaker", text.Warn, []string{"events"}},
		"backlog":       {"Backlog", text.Warn, []string{"backlog", "queues"}},
		"probe":         {"Probe", text.Bad, []string{service + "-instances"}},
		"throttling":    {"Throttling", text.Warn, []string{"service-table"}},
		"imbalance":     {"Imbalance", text.Warn, []string{service + "-cpu"}},
		"pending":       {"No room", text.Warn, []string{service + "-instances"}},
		"drain":         {"Stuck drain", text.Warn, []string{"steps", "faults"}},
		"class":         {"Classes", text.Warn, []string{"classes"}},
		"recovery":      {"Recovery", text.Good, []string{"load", "faults"}},
	}[f.Kind]
	sentence := page.Sentence{
		Tag: cmp.Or(kind.tag, f.Kind), Tone: kind.tone, Text: f.Text, LinkText: "Show", Time: f.Time,
		Link: p.link(service, append(p.closeEvidence(f), kind.evidence...)...),
	}
	if f.Kind == "impact" {
		_, sentence.Tone = p.run.harm()
	}
	if probe, ok := f.Evidence.(finding.Probe); ok && probe.Kind == record.Readiness { // which restarts nothing
		sentence.Tone = text.Warn
	}
	return sentence
}

// closeEvidence returns the ids of what shows a finding better than the usual evidence of its kind.
func (p *runPage) closeEvidence(f finding.Finding) []string {
	judged := &p.run.Total.Judged
	// The chart of load counts a late answer as succeeded.
	curve, onlySlow := "load", judged.Failed+judged.Degraded <= judged.Late
	if onlySlow {
		curve = "latency"
	}
	ofEntry := func(name, curve string) []string {
		return []string{entryID(slices.Index(p.run.entries, name)) + "-" + curve, curve}
	}
	switch e := f.Evidence.(type) {
	case finding.Impact, finding.Recovery, finding.Relief, finding.BriefCalm:
		return []string{curve}
	case finding.Collapse:
		return ofEntry(e.Entry, curve)
	case finding.Unrecovered:
		return ofEntry(e.Entry, curve)
	case finding.Slowdown:
		return ofEntry(e.Entry, "latency")
	case finding.TimeSpent:
		return []string{"time"}
	case finding.DeadLetters:
		return []string{"queues"}
	}
	return nil
}

// link returns a link to the first of some charts and tables that the page has, or else to the fallback.
func (p *runPage) link(fallback string, ids ...string) string {
	if i := slices.IndexFunc(ids, func(id string) bool { return p.anchors[id] }); i >= 0 {
		return "#" + ids[i]
	}
	return "#" + fallback
}
