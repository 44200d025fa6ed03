package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"mvdan.cc/sh/v3/shell"

	examples "github.com/misim/misim/Examples"
	"github.com/misim/misim/internal/browsertest"
	"github.com/misim/misim/internal/text"
	"github.com/misim/misim/sim"
)

// startExplore returns the address of a server that lasts as long as the test.
func startExplore(t testing.TB, args ...string) string {
	t.Helper()
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	root := NewRoot()
	root.SetArgs(append([]string{"explore", "--no-open", "--listen", "127.0.0.1:0"}, args...))
	printed, out := io.Pipe()
	root.SetOut(out)
	root.SetErr(io.Discard)
	ended := make(chan error, 1)
	go func() { ended <- root.ExecuteContext(ctx); out.Close() }()
	t.Cleanup(func() {
		if stop(); <-ended != nil {
			t.Error("the server did not end cleanly")
		}
	})
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal("no address was printed")
	}
	return strings.Fields(line)[2]
}

// amongTheExamples makes a copy of the examples the working folder.
func amongTheExamples(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, examples.FS); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	return folder
}

// summaryOf runs a command line as it was copied from the page.
func summaryOf(t *testing.T, line string) *sim.Summary {
	t.Helper()
	words, err := shell.Fields(line+" --json", func(string) string { return "" })
	if err != nil {
		t.Fatal(line, err)
	}
	out, err := exec.Command(words[0], words[1:]...).Output()
	summary := new(sim.Summary)
	if json.Unmarshal(out, summary) != nil {
		t.Fatal(line, err)
	}
	return summary
}

// An explorer is a user of the live page. Each action returns once the page has caught up with it.
type explorer struct {
	*browsertest.Tab
	t testing.TB
}

func (e explorer) settle() {
	e.t.Helper()
	e.Until(e.t, `!document.body.ariaBusy && document.querySelector("#form h2") && !document.querySelector("#form[aria-busy]")`)
}

func (e explorer) visit(address string) {
	e.t.Helper()
	e.Visit(e.t, browsertest.Desk, address)
	e.settle()
}

func (e explorer) click(selector string) {
	e.t.Helper()
	e.Click(e.t, selector)
	e.settle()
}

func field(path string) string { return fmt.Sprintf(`[data-row=%q]`, path) }

func (e explorer) typeInto(path, value string) {
	e.t.Helper()
	control := field(path) + " [type=text]"
	browsertest.Evaluate[int](e.t, e.Tab, fmt.Sprintf(`document.querySelector(%q).select(), 0`, control))
	e.Press(e.t, control, value, kb.Enter)
}

func (e explorer) set(path, value string) {
	e.t.Helper()
	e.typeInto(path, value)
	e.settle()
}

func (e explorer) mustSee(selector string, wanted ...string) {
	e.t.Helper()
	plain := strings.NewReplacer("\u00a0", " ", "\n", " ").Replace
	said := plain(e.Said(e.t, selector))
	for _, want := range wanted {
		if !strings.Contains(said, plain(want)) {
			e.t.Errorf("%s says %q, without %q", selector, said, want)
		}
	}
}

// mustMatch checks the figures on the screen against those of the command line.
func (e explorer) mustMatch(s *sim.Summary) {
	e.t.Helper()
	e.mustSee("header .facts", text.Plural(s.Calls, "call"))
	e.mustSee("#summary .tiles .value", text.Percent(s.Total.Success()), text.Seconds(s.Total.Latency.Mean), text.Seconds(s.Total.Latency.P99))
}

// save saves every file that the page offers, and returns the command that it gives for them.
func (e explorer) save(folder string, names ...string) string {
	e.t.Helper()
	e.SaveInto(e.t, folder)
	e.Click(e.t, "#export")
	e.Until(e.t, `document.querySelector("dialog").open`)
	if offered := e.Said(e.t, "#files button"); offered != "Save "+strings.Join(names, " Save ") {
		e.t.Fatalf("the page offers %q", offered)
	}
	for i, name := range names {
		e.Click(e.t, fmt.Sprintf("#files button:nth-child(%d)", i+1))
		for {
			if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.Size() > 0 {
				break
			}
			e.Until(e.t, "true") // which takes a moment, and fails when the browser's time is up
		}
	}
	return e.Said(e.t, "#with-files")
}

var retryStorm = []string{"-a", "retry-storm/architecture.json", "-e", "retry-storm/experiment.json"}

const shopToDB = `#graph .wide [data-ends="2 1"] .target` // the graph lists the failing db first

func TestAUserCuresTheRetryStormAndTheCommandLineGivesTheSameFigures(t *testing.T) {
	e := explorer{browsertest.NewTab(t), t}
	folder := amongTheExamples(t)
	address := startExplore(t)
	e.Visit(t, browsertest.Desk, address)
	e.mustSee(".gallery", "Retry storm")
	e.visit(address + "?example=retry-storm")
	e.mustSee("header .verdict", "missed", "did not recover")

	e.Click(t, "#cure")
	e.Until(t, `document.querySelector("#answer .verdict")`)
	e.settle()
	e.mustSee("#answer", "Cured with 1 change")
	e.mustSee("header .verdict", "The objective was met")
	e.mustSee("#summary .tiles", "against never")
	cured := summaryOf(t, e.save(folder, "explored.json"))
	if e.mustMatch(cured); !cured.Passed() {
		t.Error("the overlay does not cure it")
	}

	e.Do(t, chromedp.KeyEvent(kb.Escape))
	e.click("#undo")
	e.mustSee("header .verdict", "missed")
}

func TestExploreInABrowser(t *testing.T) {
	tab := browsertest.NewTab(t)
	// begin gives a subtest a folder and a server of its own, and so no stored changes.
	begin := func(t *testing.T, args ...string) (e explorer, folder, address string) {
		e, folder = explorer{tab, t}, amongTheExamples(t)
		address = startExplore(t, args...)
		e.visit(address)
		t.Cleanup(func() { e.Do(t, chromedp.Navigate("data:,")) }) // before its server goes
		return e, folder, address
	}

	t.Run("changes to a call, the load and the faults leave as flags and as files", func(t *testing.T) {
		e, folder, _ := begin(t, append(retryStorm, "--set", "shop.buy.dependencies[db.query].timeout=3", "--seed", "7")...)
		e.click(shopToDB)
		e.mustSee("#form h2", "shop → db")
		e.set("shop.buy.dependencies[db.query].timeout", "500ms")
		e.click(field("shop.buy.dependencies[db.query].retry") + " button")
		e.click("#graph .wide a .box")
		e.Press(t, field("load")+" [type=range]", kb.ArrowLeft, kb.ArrowLeft)
		e.settle()
		e.click(`[data-kind=faults]`)
		e.click(`[data-key=latency]`)
		e.typeInto("faults[1].time", "100") // and at once, before the form has caught up:
		e.click(`[data-key="remove faults[0]"]`)
		e.mustSee("#changes", "timeout=500ms was 3", "retry=none", "load=0.98")
		if faults := e.Texts(t, "#faults tbody tr"); len(faults) != 1 || !strings.Contains(faults[0], "100") {
			t.Errorf("the faults are %q", faults)
		}
		byFiles := summaryOf(t, e.save(folder, "explored.json", "explored-experiment.json"))
		byFlags := summaryOf(t, browsertest.Evaluate[string](t, tab, `document.getElementById("with-flags").textContent`))
		if e.mustMatch(byFiles); byFiles.Seed != 7 || !reflect.DeepEqual(byFiles, byFlags) {
			t.Errorf("the files give %+v, and the flags %+v", byFiles.Total, byFlags.Total)
		}
	})
	t.Run("a bad value gets its error, and the last good result stays, after a reload too", func(t *testing.T) {
		e, _, address := begin(t, retryStorm...)
		e.click(`#graph .wide a:nth-of-type(2) .box`)
		e.set("db.instances", "3")
		good := e.Said(t, "#summary .tiles")
		e.set("db.cores", "<b>many</b>")
		for range 2 {
			e.mustSee(field("db.cores")+" .error", `expected a whole number, found "<b>many</b>"`)
			e.mustSee("#summary .tiles", good)
			e.visit(address)
		}
		e.set("db.cores", "2")
		if said := e.Said(t, "#trouble, .error"); strings.TrimSpace(said) != "" {
			t.Errorf("the page still says %q", said)
		}
	})
	t.Run("a slider that goes back leaves no change, and can move on at once", func(t *testing.T) {
		e, _, _ := begin(t, retryStorm...)
		slider := field("faults[0].time") + " [type=range]"
		for _, keys := range []string{kb.ArrowRight, kb.ArrowLeft + kb.ArrowRight} {
			e.Press(t, slider, keys)
			e.settle()
			e.mustSee("#changes", "faults[0].time=31 was 30")
		}
		if e.Press(t, slider, kb.ArrowLeft); len(e.Texts(t, "#changes li")) > 0 {
			t.Error("a change is left")
		}
	})
	t.Run("a pinned run is the baseline", func(t *testing.T) {
		e, _, _ := begin(t, retryStorm...)
		e.click(`[data-key="remove faults[0]"]`)
		e.mustSee("#summary .tiles", "100 % against 16")
		e.click("#pin")
		e.click("#reset")
		e.mustSee("#summary .tiles", "against 100 %")
	})
	t.Run("a long run shows progress and can be stopped", func(t *testing.T) {
		e, _, _ := begin(t, append(retryStorm, "--set", "faults=[]")...)
		e.click(`[data-kind=run]`)
		e.typeInto("simulation_meta_data.duration", "2000h")
		e.Until(t, `document.querySelector("progress").checkVisibility() && document.querySelector("progress").position >= 0`)
		e.click("#stop")
		e.mustSee("#trouble", "Stopped")
		e.set("simulation_meta_data.duration", "20")
		e.mustSee("header .facts", "20 s simulated")
	})
	t.Run("the page follows the files", func(t *testing.T) {
		e, _, _ := begin(t, retryStorm...)
		e.set("faults[0].time", "50")
		original, _ := os.ReadFile(retryStorm[3])
		for _, edit := range []struct{ content, shows string }{
			{"{", `document.querySelector("#trouble").textContent.includes("experiment.json")`},
			{strings.Replace(string(original), "Retry storm", "Edited", 1), `document.querySelector("h1").textContent === "Edited"`},
		} {
			if err := os.WriteFile(retryStorm[3], []byte(edit.content), 0o600); err != nil {
				t.Fatal(err)
			}
			e.Until(t, edit.shows)
		}
		e.mustSee("#faults tbody", "50 s")
	})
	t.Run("a deployed folder is watched, and stays in the saved command", func(t *testing.T) {
		deployed := t.TempDir()
		deploy := func(replicas int) {
			manifest := fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {replicas: %d,
				selector: {matchLabels: {app: shop}}, template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: shop}]}}}}`, replicas)
			if err := os.WriteFile(filepath.Join(deployed, "shop.yaml"), []byte(manifest), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		deploy(4)
		e, folder, _ := begin(t, append(retryStorm, "--deploy", deployed)...)
		e.mustSee("#graph text", "4 running")
		deploy(12)
		e.Until(t, `document.getElementById("graph").textContent.includes("12 running")`)
		e.click(`#graph .wide a:nth-of-type(2) .box`)
		e.set("db.instances", "2")
		s := summaryOf(t, e.save(folder, "explored.json"))
		if e.mustMatch(s); s.Services["shop"].MaxInstances != 12 {
			t.Errorf("shop has %d instances", s.Services["shop"].MaxInstances)
		}
	})
	t.Run("a setting can be found", func(t *testing.T) {
		e, _, _ := begin(t, retryStorm...)
		e.click(`#graph .wide a:nth-of-type(2) .box`)
		e.Press(t, "#find", "workers")
		if labels := e.Said(t, "#form label"); labels != "workers" {
			t.Errorf("the form shows %q", labels)
		}
	})
	t.Run("Tab reaches every control", func(t *testing.T) {
		e, _, address := begin(t, retryStorm...)
		e.set("faults[0].time", "50")
		e.visit(address)
		e.MustTabThrough(t)
	})
	t.Run("axe-core finds nothing serious", func(t *testing.T) {
		e, _, _ := begin(t, retryStorm...)
		e.click(shopToDB)
		e.set("shop.buy.dependencies[db.query].retry.attempts", "1")
		e.set("shop.buy.dependencies[db.query].timeout", "soon")
		e.MustBeAccessible(t)
		e.Do(t, chromedp.EmulateViewport(browsertest.Desk, 900))
		e.click("#undo")
		e.Click(t, "#export")
		e.Until(t, `document.querySelector("dialog").open`)
		e.MustBeAccessible(t)
	})
	t.Run("the gallery is accessible", func(t *testing.T) {
		tab.Visit(t, browsertest.Desk, startExplore(t))
		tab.MustTabThrough(t)
		browsertest.Evaluate[int](t, tab, `document.getElementById("end").remove(), 0`)
		tab.MustBeAccessible(t)
	})
}

func TestExploreRefusesOtherSitesAndKeepsTheFaultsOfAWorkflow(t *testing.T) {
	amongTheExamples(t)
	workflows, _ := filepath.Glob("chaos-workflow/*.yaml")
	address := startExplore(t, "-a", "chaos-workflow/architecture.json", "-e", "chaos-workflow/experiment.json", "--chaos", workflows[0])
	post := func(route, host, origin string) string {
		r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address+route, strings.NewReader(`{"changes": [{"path": "load", "value": "0.5"}]}`))
		r.Host = host
		r.Header.Set("Origin", origin)
		response, err := (&http.Client{Timeout: time.Minute}).Do(r)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Status + string(body)
	}
	for request, want := range map[[3]string]string{
		{"run", "elsewhere.test", "http://elsewhere.test"}: "403 Forbidden",
		{"run", "localhost", "http://elsewhere.test"}:      "403 Forbidden",
		{"run", "localhost", "http://localhost"}:           "Workflow steps",
		{"form", "localhost", ""}:                          "The command line adds",
		{"takeaway", "localhost", ""}:                      "--chaos=" + workflows[0],
	} {
		if got := post(request[0], request[1], request[2]); !strings.Contains(got, want) {
			t.Errorf("%v: %.300s", request, got)
		}
	}
}

// BenchmarkChangeToPicture times a move of the load's slider, until the browser has painted the new run.
func BenchmarkChangeToPicture(b *testing.B) {
	const move = `new Promise(done => {
		const slider = document.querySelector("[data-row=load] [type=range]");
		slider.focus();
		slider.value = %g;
		slider.dispatchEvent(new Event("input", { bubbles: true }));
		new MutationObserver((_, observer) => {
			if (document.body.ariaBusy) return;
			observer.disconnect();
			requestAnimationFrame(() => setTimeout(done, 0, document.getElementById("trouble").textContent));
		}).observe(document.body, { attributes: true });
	})`
	address, tab := startExplore(b), browsertest.NewTab(b)
	experiments, _ := fs.Glob(examples.FS, "*/experiment.json")
	for _, experiment := range experiments {
		b.Run(path.Dir(experiment), func(b *testing.B) {
			e := explorer{tab, b}
			e.visit(address + "?example=" + path.Dir(experiment))
			e.click(`[data-kind=load]`)
			loads := []float64{0.98, 0.99, 1.01, 1.02} // more than the server keeps runs of
			for i := 0; b.Loop(); i++ {
				if trouble := browsertest.Evaluate[string](b, tab, fmt.Sprintf(move, loads[i%len(loads)])); trouble != "" {
					b.Fatal(trouble)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/change")
		})
	}
}
