package report_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/report"
	"github.com/misim/misim/report/internal/chart"
	"github.com/misim/misim/report/internal/runview"
	"github.com/misim/misim/sim"
)

// pageBody returns a run's page without its style sheet and script.
func pageBody(t testing.TB, result *sim.Result) string {
	t.Helper()
	_, body, _ := strings.Cut(written(t, report.HTML, result), "<body>")
	return body
}

// pageWords returns what a reader sees of a run's page.
func pageWords(t testing.TB, result *sim.Result) string {
	t.Helper()
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(pageBody(t, result), " "))
}

func figuresOf(result *sim.Result) []chart.Figure { return chart.Figures(runview.New(result).Page()) }

// mustBeSound checks what holds for every page: unique ids, links that lead somewhere, and no figure that went wrong.
func mustBeSound(t *testing.T, result *sim.Result) {
	t.Helper()
	body, ids := pageBody(t, result), map[string]bool{}
	for _, id := range regexp.MustCompile(` id="([^"]*)"`).FindAllStringSubmatch(body, -1) {
		if ids[id[1]] {
			t.Errorf("the id %q is used twice", id[1])
		}
		ids[id[1]] = true
	}
	for _, link := range regexp.MustCompile(` href="([^"]*)"`).FindAllStringSubmatch(body, -1) {
		if !ids[strings.TrimPrefix(link[1], "#")] {
			t.Errorf("the link %q leads nowhere", link[1])
		}
	}
	mustNotSay(t, body+written(t, report.Text, result)+written(t, report.Markdown, result), "NaN", "Inf", "ZgotmplZ", "%!")
}

func TestEveryExampleHasASoundPage(t *testing.T) {
	slow.Skip(t)
	experiments, err := fs.Glob(examples.FS, "*/experiment.json")
	if err != nil || len(experiments) == 0 {
		t.Fatal("no examples", err)
	}
	for _, path := range experiments {
		t.Run(path, func(t *testing.T) {
			architecture := "../Examples/" + strings.Replace(path, "experiment", "architecture", 1)
			mustBeSound(t, runFiles(t, model.File{Path: architecture}, model.File{Path: "../Examples/" + path}))
		})
	}
}

func TestPagesOfUnusualRunsAreSound(t *testing.T) {
	for _, settings := range [][]string{
		{}, {"load=0"}, {"request_generators=[]"}, {"db.instances=0"}, {"duration=1ms"}, {"duration=1ns", "datapoints=none"}, {"datapoints=1"},
		{"db.get.demand=0", "shop.buy.demand=0"}, {"db.get.demand=1000s"}, {dbOutage, "warmup=40"}, {dbOutage, "datapoints=20000"},
		{"faults=[{kind: pause, microservice: db, time: 999}]"}, {"db.get.dependencies=[{service: db, probability: 0.3}]"},
	} {
		t.Run(strings.Join(settings, ","), func(t *testing.T) {
			result := runShop(t, settings...)
			mustBeSound(t, result)
			for _, figure := range figuresOf(result) {
				if err := figure.Save(io.Discard, "svg"); err != nil {
					t.Error(figure.Subject(), err)
				}
			}
		})
	}
	for _, setting := range []string{"report=full", "report=minimalistic", "datapoints=0"} {
		t.Run(setting, func(t *testing.T) { mustBeSound(t, runNames(t, setting)) })
	}
}

func TestPageTellsWhoWasHurtWhenAndWhy(t *testing.T) {
	mustSay(t, pageWords(t, runShop(t, dbOutage, "objectives=[{metric: availability, min: 0.9}, {metric: p50, max: 50ms}]")),
		"1 of 2 objectives was missed. 16.7 % of requests failed.", "100 of 600", "from 20 s to 30 s",
		"✗ missed availability ≥ 90 % 83.3 %", "✓ met p50 ≤ 50 ms 30 ms",
		"Where failures began Service Cause Failed Share db unavailable 100 100 %",
		"Entry Mean CPU Queue Dependencies shop.buy 30 ms 10 ms 0 s 20 ms", "went down")
}

func TestHealthyRunHasNoFindings(t *testing.T) {
	words := pageWords(t, runShop(t))
	mustSay(t, words, "No request was hurt.")
	mustNotSay(t, words, "What happened", "Where failures began")
}

func TestEveryFormCarriesTheSameFindings(t *testing.T) {
	result := runDemo(t)
	for _, text := range []string{pageWords(t, result), written(t, report.Text, result), written(t, report.Markdown, result)} {
		mustSay(t, text, "C is overloaded before any fault: the load asks 113 %", "E is overloaded before any fault: the load asks 122 %")
		for _, f := range result.Findings {
			mustSay(t, text, f.Text)
		}
	}
}

func TestWaterfallShowsRetriesAndTimeouts(t *testing.T) {
	result := runShop(t, "faults=[{kind: pause, microservice: db, time: 0}]",
		"shop.buy.dependencies[0].timeout=100ms", "shop.buy.dependencies[0].retry={attempts: 2, backoff: 0}")
	mustSay(t, pageWords(t, result), "shop.buy timeout · 200 ms db.get timeout · 100 ms db.get retry 1 · timeout · 100 ms")
}

func TestWaterfallTellsWorkFromQueueingAndInjectedDelay(t *testing.T) {
	// Two requests come at once, and the second waits while db serves the first.
	body := pageBody(t, runShop(t, "db.scheduler=fifo", "request_generators=[{microservice: shop, rps: 1}, {microservice: shop, rps: 1}]",
		"faults=[{kind: latency, microservice: db, time: 0, delay: 300ms}]"))
	_, slow, _ := strings.Cut(body, `id="request-slow"`)
	mustSay(t, slow, "queueing for a core, or sharing one: 20 ms", "own work: 20 ms", "injected delay: 300 ms")
}

func TestRefusedRequestSaysWhereAndWhyOnNoAxis(t *testing.T) {
	result := runShop(t, "shop.workers=1", "shop.buy.demand=150ms")
	mustSay(t, pageWords(t, result), "rejected by shop: with 1 worker busy", "Instance Outcome shop.buy 0 failed · rejected")
	mustNotSay(t, pageBody(t, result), `id="request-failed"`)
}

func TestFindingsLinkToAChartThatShowsThem(t *testing.T) {
	body := pageBody(t, runShop(t, "request_generators=[{microservice: shop, rps: 10}, {microservice: db, rps: 1}]",
		"faults=[{kind: latency, microservice: shop, time: 20, duration: 10, delay: 1}]"))
	link := regexp.MustCompile(`mean response time of shop.buy[^<]*<a href="#([^"]*)"`).FindStringSubmatch(body)
	if link == nil || link[1] != "entry-1-latency" {
		t.Errorf("the slowdown of shop.buy links to %q", link)
	}
	mustSay(t, pageWords(t, runDemo(t)), "offered: 113 %")
}

func TestPeakAndCurveSayOverHowLongTheyCount(t *testing.T) {
	mustSay(t, pageWords(t, runShop(t, "datapoints=6")), "Peak that of its busiest 1 s", "CPU, mean of each 10 s")
}

func TestStepsProbesAndStateAreShown(t *testing.T) {
	result := runShop(t, dbOutage, "zones=[east, west]", "shop.instances=3", "shop.pools=[{service: db, size: 7}]",
		"steps=[{name: stop-db, time: 15, duration: 10}, {name: fill-disk, time: 40, duration: 5, unmodelled: no disks}]")
	for _, text := range []string{pageWords(t, result), written(t, report.Text, result)} {
		mustSay(t, text, "stop-db 15 s 10 s 100 50 % 50 30 ms", "fill-disk 40 s 5 s 50 100 % 0 30 ms not simulated", "fill-disk: no disks", "shop: 7")
	}
	mustSay(t, pageWords(t, result), "Service east west shop 2 1")

	result = runNames(t)
	for _, text := range []string{pageWords(t, result), written(t, report.Text, result)} {
		mustSay(t, text, "24 of 24 checks answered", "Queue Published Consumed", "Cache Look-ups Misses")
	}
}

func TestMinimalisticPageLeavesOutTheDetails(t *testing.T) {
	full, minimal := pageBody(t, runDemo(t)), pageBody(t, runDemo(t, "report=minimalistic"))
	mustSay(t, full, "<details", "Sample requests")
	mustSay(t, minimal, "What happened", `id="load"`, `id="graph"`)
	mustNotSay(t, minimal, "<details", "Sample requests")
}

func TestZeroDatapointsMakeNoCharts(t *testing.T) {
	result := runDemo(t, "datapoints=0")
	mustNotSay(t, pageBody(t, result), "<figure")
	mustSay(t, pageWords(t, result), "What happened", "Where time went")
	if figures := figuresOf(result); len(figures) > 0 {
		t.Errorf("%d figures", len(figures))
	}
}

func TestPagesStaySmall(t *testing.T) {
	if size := len(written(t, report.HTML, runDemo(t))); size > 1e6 {
		t.Errorf("the A-E page has %d bytes", size)
	}
	if size := len(written(t, report.HTML, runDemo(t, "datapoints=100000"))); size > 1e6 {
		t.Errorf("with 100,000 datapoints it has %d bytes", size)
	}
}

func TestThousandsOfFaultsMakeASmallPage(t *testing.T) {
	var faults []string
	for i := range 3000 {
		faults = append(faults, fmt.Sprintf("{kind: errors, microservice: db, rate: 0.5, time: %d, duration: 0.5}", i))
	}
	result := runShop(t, "duration=3000", "datapoints=none", "faults=["+strings.Join(faults, ",")+"]")
	if size := len(written(t, report.HTML, result)); size > 500_000 {
		t.Errorf("the page has %d bytes", size)
	}
	mustSay(t, pageWords(t, result), "This shows 500 of 3,000 faults")
}

func TestLargeModelLeadsWithWhatMatters(t *testing.T) {
	slow.Skip(t)
	result := runMesh(t)
	mustBeSound(t, result)
	if size := len(written(t, report.HTML, result)); size > 1.5e6 {
		t.Errorf("the page has %d bytes", size)
	}
	mustSay(t, pageWords(t, result), "Calls Failures s4-77 went down")
	if rows := strings.Count(written(t, report.Text, result), "\n"); rows > 50 {
		t.Errorf("the terminal summary has %d lines", rows)
	}
	if size := len(written(t, report.Markdown, result)); size > 4000 {
		t.Errorf("the Markdown has %d bytes", size)
	}
}

func TestEqualRunsGiveEqualPages(t *testing.T) {
	if first, second := written(t, report.HTML, runNames(t)), written(t, report.HTML, runNames(t)); first != second {
		t.Error("the pages differ")
	}
}

func TestNamesStayTextInFigures(t *testing.T) {
	var words strings.Builder
	for _, figure := range figuresOf(runNames(t, "faults[0].name=\"a\\x01\"")) {
		var file bytes.Buffer
		if err := figure.Save(&file, "svg"); err != nil {
			t.Fatal(err)
		}
		for decoder := xml.NewDecoder(&file); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(figure.Subject(), err)
			}
			if start, ok := token.(xml.StartElement); ok && (start.Name.Local == "script" || start.Name.Local == "img") {
				t.Errorf("%s has a %s element", figure.Subject(), start.Name.Local)
			} else if text, ok := token.(xml.CharData); ok {
				words.Write(text)
			}
		}
	}
	mustSay(t, words.String(), "<script>alert(1)</script>", "=1+1", "キャッシュ", "Time (s)", "Rate (requests/s)")
}

func TestNamesStayTextInMarkdownAndTerminals(t *testing.T) {
	result := runNames(t, `experiment_name="\e[2Jgone"`)
	mustNotSay(t, written(t, report.Markdown, result), " <script", "<img src=x onerror=alert(2)>", ")|x", "\x1b")
	mustNotSay(t, written(t, report.Text, result), "\x1b")
}

func BenchmarkPage(b *testing.B) {
	for _, model := range []struct {
		name   string
		result *sim.Result
	}{{"demo", runDemo(b)}, {"mesh", runMesh(b)}} {
		b.Run(model.name, func(b *testing.B) {
			size := 0
			for b.Loop() {
				size = len(written(b, report.HTML, model.result))
			}
			b.ReportMetric(float64(size)/1000, "kB")
		})
	}
}
