// Package browser drives a headless Chromium for the tests of the web page.
package browser

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/drover-sh/drover/internal/sys/testtool"
)

// patience only turns a hang into a failure.
const patience = 2 * time.Minute

// A Browser has one tab, and a fresh profile.
type Browser struct {
	t   testing.TB
	tab context.Context

	mu         sync.Mutex
	complaints []string
	confirmed  string
}

// Start runs Chromium until the test ends. The test fails if a script throws, or
// if the page tries what its content policy forbids.
func Start(t testing.TB, env []string) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testtool.Need(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("hide-scrollbars", true),
		chromedp.IgnoreCertErrors, chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Env(env...))
	process, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return open(process, t)
}

// NewTab returns another tab of the same profile.
func (b *Browser) NewTab() *Browser {
	b.t.Helper()
	return open(b.tab, b.t)
}

func open(parent context.Context, t testing.TB) *Browser {
	t.Helper()
	b := &Browser{t: t}
	tab, closeTab := chromedp.NewContext(parent, chromedp.WithListener(b.hear))
	b.tab = tab
	t.Cleanup(func() {
		_ = chromedp.Cancel(tab) // An orderly end takes its helper processes along.
		closeTab()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, complaint := range b.complaints {
			t.Error("the browser complained:", complaint)
		}
	})
	if err := chromedp.Do(tab); err != nil {
		t.Fatal("cannot start Chromium:", err)
	}
	return b
}

func (b *Browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, fmt.Sprintf("%+v", event.ExceptionDetails.Exception))
	case *cdplog.EventEntryAdded:
		if event.Entry.Source == "security" {
			b.complaints = append(b.complaints, event.Entry.Text)
		}
	case *page.EventJavascriptDialogOpening:
		if b.confirmed = event.Message; event.Type != "confirm" {
			b.complaints = append(b.complaints, "a dialog: "+event.Message)
		}
		go chromedp.Call(b.tab, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) //nolint:errcheck // The tab may be gone.
	}
}

func run[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		shown, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%s: %v\nthe page shows:\n%.4000s", what, err, shown)
	}
	return value
}

func (b *Browser) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, what, chromedp.Steps(steps...))
}

// Open loads a URL.
func (b *Browser) Open(url string) {
	b.t.Helper()
	b.do("open "+url, chromedp.Navigate(url))
}

// Eval returns the value of a JavaScript expression, once any promise has one.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	return run(b, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Until waits for a change to the page that makes an expression true.
func (b *Browser) Until(expression string) {
	b.t.Helper()
	Eval[bool](b, fmt.Sprintf(`new Promise((resolve) => {
		const look = () => { if (%s) { watch.disconnect(); resolve(true) } }, watch = new MutationObserver(look);
		watch.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
		look();
	})`, expression))
}

// Await waits until an element that a selector picks has some text.
func (b *Browser) Await(selector, text string) {
	b.t.Helper()
	b.Until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))", selector, text))
}

// Texts returns the text of each element that a selector picks.
func (b *Browser) Texts(selector string) []string {
	b.t.Helper()
	return Eval[[]string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].map((e) => e.textContent.trim())", selector))
}

// Text joins [Browser.Texts].
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return strings.Join(b.Texts(selector), "\n")
}

// Type puts the focus in a field, and presses keys.
func (b *Browser) Type(selector, keys string) {
	b.t.Helper()
	b.Until(fmt.Sprintf("document.querySelector(%q)", selector))
	b.do("type in "+selector, chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

// Down is the arrow key.
const Down = kb.ArrowDown

// Keys presses keys wherever the focus is.
func (b *Browser) Keys(keys string) {
	b.t.Helper()
	b.do("press "+keys, chromedp.KeyEvent(keys))
}

// control is an expression for the first control within an element that has a label, and is on show.
func control(within, label string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => (e.ariaLabel ?? e.textContent).includes(%q) && e.checkVisibility())",
		within+" :is(button, a, summary)", label)
}

// Reach puts the focus on a control by the Tab key, once the page lets that act. The page must fit the window.
func (b *Browser) Reach(within, label string) {
	b.t.Helper()
	wanted := control(within, label)
	for range 200 {
		b.Until(fmt.Sprintf(`((e) => e && e.dataset.fresh !== "appeared" && !e.form?.ariaBusy)(%s)`, wanted))
		if Eval[bool](b, "document.activeElement === "+wanted) {
			b.MustFit()
			return
		}
		b.Keys("\t")
	}
	b.t.Fatalf("the keyboard does not reach %q in %s", label, within)
}

// Press reaches a control, and presses Enter.
func (b *Browser) Press(within, label string) {
	b.t.Helper()
	b.Reach(within, label)
	b.Keys("\r")
}

// Leave is [Browser.Press] for a control that leads to another page, and returns once that has loaded.
func (b *Browser) Leave(within, label string) {
	b.t.Helper()
	b.Reach(within, label)
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, chromedp.KeyEvent("\r")); err != nil {
		b.t.Fatalf("%q leads nowhere: %v\nthe page shows:\n%.4000s", label, err, Eval[string](b, "document.body.innerText"))
	}
}

// A Point is a place in the window.
type Point struct{ X, Y float64 }

// Find scrolls to a control once it has come to rest, and returns its middle.
func (b *Browser) Find(within, label string) Point {
	b.t.Helper()
	b.Until(fmt.Sprintf("((e) => e && !e.dataset.fresh)(%s)", control(within, label)))
	return Eval[Point](b, fmt.Sprintf(`((e) => { e.scrollIntoView({ block: "nearest" }); const box = e.getBoundingClientRect();
		return { X: box.x + box.width / 2, Y: box.y + box.height / 2 } })(%s)`, control(within, label)))
}

// Click is the nth of a row of clicks, counted from 1.
func (b *Browser) Click(at Point, nth int) {
	b.t.Helper()
	b.do("click", chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(nth)))
}

// Confirmed returns the last question that the page asked. Each is answered with yes.
func (b *Browser) Confirmed() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.confirmed
}

// Prepare has a script run before those of each later page.
func (b *Browser) Prepare(script string) {
	b.t.Helper()
	b.do("prepare", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
		return err
	}))
}

// MustFit fails the test if the page is wider than the window.
func (b *Browser) MustFit() {
	b.t.Helper()
	if excess := Eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); excess > 0 {
		b.t.Errorf("%s is %d px too wide", Eval[string](b, "location.pathname"), excess)
	}
}

// Resize sets the window's size and its scheme, "light" or "dark".
func (b *Browser) Resize(width, height int64, scheme string) {
	b.t.Helper()
	b.do("resize", chromedp.EmulateViewport(width, height), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	}))
}

// Screenshot returns the whole page as a PNG.
func (b *Browser) Screenshot() []byte {
	b.t.Helper()
	return run(b, "screenshot", chromedp.FullScreenshot(100))
}
