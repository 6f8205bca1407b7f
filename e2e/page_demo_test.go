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
	b.Await("#ready", "gift-cards")
	b.Await("#working", "continues in 1 h 59 min")
	assert.Contains(u, b.Text("#needs"), "DROP TABLE orders_v1", "Give it up")
	assert.Contains(u, b.Text("#working"), "port the invoices")
	b.Open(link[1] + "/overview")
	assert.Contains(u, b.Text("#accounts"), "spare", "held", "usage limit")
	review := browser.Eval[string](b, `document.querySelector("#reviewed a").pathname`)

	for _, view := range []struct{ name, path, selector, text string }{
		{"tasks", "/", "#ready", "Land"},
		{"new-task", "/tasks/new", "#give", "Check"},
		{"new-schedule", "/schedules/new", "#give", "Time zone"},
		{"overview", "/overview", "#timeline", "for the account's limit"},
		{"sessions", "/sessions", "#sessions", "gift-cards"},
		{"session", "/sessions/flaky", ".diff .added", "<-worker.Done()"},
		{"session-branch", "/sessions/gift-cards", ".said li strong", "nothing due"},
		{"session-approval", "/sessions/cleanup", ".asked", "DROP TABLE"},
		{"diff", "/sessions/gift-cards/diff", `.added[data-line="5"]`, "spent := min(total, balance)"},
		{"reviews", "/reviews", "#reviews", "1 fixed, 1 rejected"},
		{"review", review, "#round-1 .finding", "Same cause, from security"},
		{"review-diff", review + "/diff", ".added", "min(percent, 100)"},
		{"review-round", review + "/diff?round=1", ".code .finding", "Same cause, from security"},
		{"schedules", "/schedules", "#schedule-changelog", "30 2 * * *"},
		{"missing", "/sessions/nope", "main", `There is no session "nope"`},
	} {
		b.Resize(390, 800, "light")
		b.Open(link[1] + view.path)
		assert.Contains(u, b.Text(view.selector), view.text)
		browser.Eval[int](b, `[...document.querySelectorAll(".call details:has(.diff)")].map((fold) => fold.open = true).length`)
		b.MustFit()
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
