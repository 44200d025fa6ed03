// Package browsertest drives headless Chromium as a user would, for the tests of the pages.
package browsertest

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/internal/slow"
)

// The widths of windows.
const (
	Desk  = 1280
	Phone = 390
)

// A Tab is headless Chromium. It notes every console message, exception, dialog and request for anything but the page.
type Tab struct {
	// Context is the tab's, for commands that it has no method for.
	Context context.Context

	mutex sync.Mutex
	noted []string
	// own is how the addresses begin that the page may ask for.
	own string
}

// NewTab starts the browser, or skips the test if there is none.
func NewTab(t testing.TB) *Tab {
	t.Helper()
	slow.Skip(t)
	program, err := exec.LookPath("chromium")
	if err != nil {
		corpus.Missing(t, "chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Minute) // so that no wait is endless
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	b := new(Tab)
	b.Context, stop = chromedp.NewContext(ctx, chromedp.WithListener(b.note))
	t.Cleanup(stop)
	return b
}

func (b *Tab) note(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, b.own) && !strings.HasPrefix(e.Request.URL, "data:") {
			b.noted = append(b.noted, "request for "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		b.noted = append(b.noted, "log: "+e.Entry.Text)
	case *runtime.EventExceptionThrown:
		b.noted = append(b.noted, "exception: "+e.ExceptionDetails.Text)
	case *runtime.EventConsoleAPICalled, *cdppage.EventJavascriptDialogOpening:
		b.noted = append(b.noted, fmt.Sprintf("%T", e))
	}
}

// Complaints returns what was noted since the last call.
func (b *Tab) Complaints(t testing.TB) []string {
	t.Helper()
	Evaluate[int](t, b, "0") // events come before its answer
	b.mutex.Lock()
	defer b.mutex.Unlock()
	noted := b.noted
	b.noted = nil
	return noted
}

// Do takes some steps.
func (b *Tab) Do(t testing.TB, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(b.Context, steps...); err != nil {
		t.Fatal(err)
	}
}

// Open shows a page, and fails the test at its end if the browser had anything to say.
func (b *Tab) Open(t testing.TB, width int64, write func(io.Writer) error) {
	t.Helper()
	var page strings.Builder
	path := filepath.Join(t.TempDir(), "report.html")
	if err := write(&page); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(page.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	b.Visit(t, width, (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String())
}

// Visit is Open for a page that has an address. It may ask for any that begin as its own does.
func (b *Tab) Visit(t testing.TB, width int64, address string) {
	t.Helper()
	b.mutex.Lock()
	b.own, _, _ = strings.Cut(address, "?")
	b.mutex.Unlock()
	b.Do(t, chromedp.EmulateViewport(width, 900), chromedp.Navigate(address))
	t.Cleanup(func() {
		if noted := b.Complaints(t); noted != nil {
			t.Errorf("the browser noted %q", noted)
		}
	})
}

// Evaluate returns the value of an expression or, once it is settled, that of a promise.
func Evaluate[T any](t testing.TB, b *Tab, expression string) T {
	t.Helper()
	value, err := chromedp.Run(b.Context, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatal(expression, err)
	}
	return value
}

// Until waits for an expression to hold.
func (b *Tab) Until(t testing.TB, holds string) {
	t.Helper()
	held := Evaluate[bool](t, b, `new Promise(done => {
		const timer = setInterval(() => (`+holds+`) && (clearInterval(timer), done(true)), 5);
		setTimeout(done, 180_000, false); // only so that a failure says what it waited for
	})`)
	if !held {
		t.Fatal("it never came about that", holds)
	}
}

// SaveInto has the browser put its downloads into a folder.
func (b *Tab) SaveInto(t testing.TB, folder string) {
	t.Helper()
	params := browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder}
	if _, err := chromedp.Call(b.Context, browser.SetDownloadBehavior, params); err != nil {
		t.Fatal(err)
	}
}

// Texts returns the text of each visible element that matches a selector.
func (b *Tab) Texts(t testing.TB, selector string) []string {
	t.Helper()
	return Evaluate[[]string](t, b, fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent)`,
		selector))
}

// Point scrolls to an element, and returns the place at a share of its width.
func (b *Tab) Point(t testing.TB, selector string, share float64) (x, y float64) {
	t.Helper()
	at := Evaluate[[2]float64](t, b, fmt.Sprintf(`(async () => {
		const e = document.querySelector(%q);
		e.scrollIntoView({block: "center"});
		await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
		const box = e.getBoundingClientRect();
		return [box.left + %g * box.width, box.top + box.height / 2];
	})()`, selector, share))
	return at[0], at[1]
}

// Click clicks the middle of an element.
func (b *Tab) Click(t testing.TB, selector string) {
	t.Helper()
	b.Do(t, chromedp.MouseClickXY(b.Point(t, selector, 0.5)))
}

// Hover returns the tip that shows over a chart, at a share of its width.
func (b *Tab) Hover(t testing.TB, chart string, share float64) string {
	t.Helper()
	x, y := b.Point(t, chart+" .plot", share)
	b.Do(t, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	return strings.Join(b.Texts(t, "#tip"), "")
}

// Press focuses an element and types keys.
func (b *Tab) Press(t testing.TB, selector string, keys ...string) {
	t.Helper()
	Evaluate[int](t, b, fmt.Sprintf(`document.querySelector(%q).focus(), 0`, selector))
	b.Do(t, chromedp.KeyEvent(strings.Join(keys, "")))
}

// Said returns the visible text of all that matches a selector.
func (b *Tab) Said(t testing.TB, selector string) string {
	t.Helper()
	return strings.Join(b.Texts(t, selector), " ")
}

// Media sets what media queries see.
func (b *Tab) Media(t testing.TB, medium, scheme string, features ...*emulation.MediaFeature) {
	t.Helper()
	features = append(features, &emulation.MediaFeature{Name: "prefers-color-scheme", Value: scheme})
	params := emulation.SetEmulatedMediaParams{Media: medium, Features: features}
	if _, err := chromedp.Call(b.Context, emulation.SetEmulatedMedia, params); err != nil {
		t.Fatal(err)
	}
}

// IsDark reports whether the page's background is.
func (b *Tab) IsDark(t testing.TB) bool {
	t.Helper()
	return Evaluate[bool](t, b, `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`)
}
