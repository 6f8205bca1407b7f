package e2e_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/drover-sh/drover/e2e/browser"
	"github.com/drover-sh/drover/internal/sys/assert"
)

var screenshots = flag.String("screenshots", "", "write a picture of each view of the demo's page to this `folder`")

func TestEveryViewOfTheDemoFitsAPhone(t *testing.T) {
	u := newUser(t)
	u.program = plainBinary()
	demo := u.start("demo", "--ui")
	demo.await(demo.stdout, "Ctrl-C ends the demo")
	link := regexp.MustCompile(`(http://\S+)/login\S+`).FindStringSubmatch(demo.stdout.String())
	b := browser.Start(t, u.env)
	b.Open(link[0])
	b.Await("h1", "2 things need you")
	b.Await("#tasks", "drover land --ready")
	b.Await("#tasks", "gift-cards")
	b.Await("#waiting", "continues in 1 h 59 min")
	assert.Contains(u, b.Text("#needs"), "DROP TABLE orders_v1", "drover resume build")
	assert.Contains(u, b.Text("#running"), "port the invoices")
	assert.Contains(u, b.Text("#accounts"), "spare", "held", "usage limit")
	review := browser.Eval[string](b, `document.querySelector("#reviewed a").pathname`)

	for _, view := range []struct{ name, path, selector, text string }{
		{"overview", "/", "#timeline", "for the account's limit"},
		{"sessions", "/sessions", "#sessions", "gift-cards"},
		{"session", "/sessions/flaky", ".diff .added", "<-worker.Done()"},
		{"session-branch", "/sessions/gift-cards", ".said li strong", "nothing due"},
		{"session-approval", "/sessions/cleanup", ".asked", "DROP TABLE"},
		{"diff", "/sessions/gift-cards/diff", `.added[data-line="5"]`, "spent := min(total, balance)"},
		{"reviews", "/reviews", "#reviews", "1 fixed, 1 rejected"},
		{"review", review, "#round-1 .finding", "Same cause, from security"},
		{"review-diff", review + "/diff", ".added", "min(percent, 100)"},
		{"schedules", "/schedules", "#schedule-changelog", "30 2 * * *"},
		{"missing", "/sessions/nope", "main", `There is no session "nope"`},
	} {
		b.Resize(390, 800, "light")
		b.Open(link[1] + view.path)
		assert.Contains(u, b.Text(view.selector), view.text)
		browser.Eval[int](b, `[...document.querySelectorAll(".call details:has(.diff)")].map((fold) => fold.open = true).length`)
		if width := browser.Eval[int](b, "document.documentElement.scrollWidth"); width > 390 {
			t.Errorf("the view %s is %d px wide", view.name, width)
		}
		if *screenshots != "" {
			shoot := func(look string) {
				assert.NoError(u, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s.png", view.name, look)), b.Screenshot(), 0o644))
			}
			shoot("narrow")
			for _, scheme := range []string{"light", "dark"} {
				b.Resize(1220, 600, scheme)
				shoot(scheme)
			}
		}
	}
	assert.NoError(u, demo.Process.Signal(os.Interrupt))
	demo.ends(0)
}
