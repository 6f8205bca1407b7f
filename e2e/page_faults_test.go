package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/browser"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func careful(a *author) { a.useScripted(quickContinues + carefulPolicy) }

// clickAsItChanges has a button clicked at the very moment that a condition comes true, as a slow second click might.
// It returns a function that waits for what the page then said.
func (v *browsingUser) clickAsItChanges(condition, button string) (said func() string) {
	browser.Eval[bool](v.Browser, fmt.Sprintf(`window.said = new Promise((resolve) => new MutationObserver((_, watch) => {
		if (!(%s)) return;
		watch.disconnect();
		document.querySelector(%q).dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 }));
		resolve(document.getElementById("toast").textContent);
	}).observe(document, { subtree: true, childList: true })), true`, condition, button))
	return func() string { return browser.Eval[string](v.Browser, "said") }
}

func TestThePageDoesOnlyWhatWasMeant(t *testing.T) {
	atBothWidths(t, careful, func(v *browsingUser) {
		for _, name := range []string{"a", "b"} {
			v.exits(0, "send", "-s", name, "!run touch "+name+" # \u202e\u200b\n!hang")
			v.Await(".asked", "touch "+name)
		}
		assert.Equal(v, []string{"U+202E", "U+200B", "U+202E", "U+200B"}, v.Texts(".asked mark"))
		assert.Contains(v, v.exits(0, "approve").stdout.String(), "touch a # ⟦U+202E⟧⟦U+200B⟧")
		approve := v.Find("#needs", "Approve")
		said := v.clickAsItChanges(`document.querySelectorAll(".answer").length === 1`, ".answer .primary")
		v.Click(approve, 1)
		assert.Contains(v, said(), "Nothing was done, since “Approve” had only just")
		v.Click(v.Find("#needs", "Approve"), 2)

		// The session's queue has its own Cancel, however long ago a prompt came.
		v.exits(0, "send", "-s", "a", "Queued work")
		v.visit("/sessions/a")
		said = v.clickAsItChanges(`document.querySelector("#transcript [action$=retry]")`, "#transcript [action$=retry] button")
		v.Press("#now .queue", "Cancel")
		assert.Contains(v, said(), "Nothing was done, since “Retry” had only just appeared.")
		assert.Contains(v, v.Text("#transcript"), "cancelled", "The call was approved by you, on the page")
		assert.Lacks(v, v.Text("#transcript"), "rejected", "token:page")
		assert.Equal(v, []any{true, false, 0}, []any{v.exists("a"), v.exists("b"), v.session("status", "a").Queued})

		v.Press("#transcript", "Retry")
		v.hears("Queued “Queued work” for a.")
		v.Await("#transcript", "retried as")
		assert.Equal(v, "Cancel", v.offered("#transcript"))

		// What is typed while a send is slow stays, and a blank one is no need.
		v.Type("#send textarea", "  ")
		v.Press("#send", "Send")
		v.hears("the message is blank")
		browser.Eval[bool](v.Browser, `((send) => { window.fetch = (...args) => new Promise((resolve) => window.go = resolve).then(() => send(...args)) })(fetch), true`)
		v.Type("#send textarea", "first")
		v.Press("#send", "Send")
		v.Type("#send textarea", " second")
		browser.Eval[bool](v.Browser, "go(), true")
		v.hears("Queued “first” for a.")
		assert.Equal(v, "second", v.valueOf("#send textarea"))

		// The browser's clock is two days ahead.
		v.Prepare(`{ const now = Date.now; Date.now = () => now() + 2 * 86400e3 }`)
		v.visit("/")
		v.Await("#needs", "denied in 7 h 5")
		assert.Equal(v, "1 thing needs you", v.Text("h1"))

		v.exits(0, "send", "-s", "c", "!hang")
		v.Await(`#working a[href="/sessions/c"]`, "c")
		v.exits(0, "ui", "--close")
		v.Await("h1", "Signed out")
		assert.Lacks(v, v.Text("body"), "touch b", "does not answer")
		assert.Equal(v, 0, browser.Eval[int](v.Browser, "localStorage.length + sessionStorage.length"))
	})
}

func TestNoHaltIsADeadEndOnThePage(t *testing.T) {
	atBothWidths(t, careful, func(v *browsingUser) {
		halted := v.message(4, "run", "-s", "costly", "--max-cost", "1", "Costly\n!usage 0 1.5\n!hang\n!say Finished.")
		v.Await("#needs", "costly")
		assert.Equal(v, []string{"Raise and go on, Give it up, Close, Dismiss", "3"}, []string{v.offered("#needs"), v.valueOf("[name=max_cost]")})
		v.Type("[name=max_cost]", "x")
		v.Press("#needs", "Raise and go on")
		v.hears("is no limit in dollars")
		browser.Eval[string](v.Browser, `document.querySelector("[name=max_cost]").value = "$2.50"`)
		v.Press("#needs", "Raise and go on")
		v.hears("Raised the budget")
		ended := v.message(0, "wait", string(halted.ID))
		assert.Equal(v, []any{"Finished.", int64(2_500_000)}, []any{ended.Text, ended.Budget.CostMicroUSD})

		const loops = "Looping\n!await go\n!tool execute make => no\n!loop 1"
		for _, name := range []string{"advised", "dropped"} {
			v.exits(0, "send", "-s", name, loops)
			v.exits(0, "send", "-s", name, "Behind "+name+"\n!say Done.")
		}
		v.write("go", "")
		advised, dropped := `.need:has([href$=advised])`, `.need:has([href$=dropped])`
		v.Type(advised+" textarea", "Use ninja.\r!say Built.")
		v.Press(advised, "Go on")
		v.sees("advised", "Done.")
		received := strings.Join(v.received(), "\n")
		assert.Equal(v, true, strings.Contains(received, "Carry on: Looping") && strings.Index(received, "Carry on") < strings.Index(received, "Behind advised"))

		v.visit("/sessions/dropped")
		assert.Equal(v, []any{"Cancel", 0}, []any{v.offered("#transcript"), len(v.Texts("#send"))})
		v.visit("/")
		v.Press(dropped, "Give it up")
		v.hears("Gave up “Looping")
		assert.Contains(v, v.Confirmed(), "dropped? The queue behind it, 1 message, starts without that.")
		v.sees("dropped", "Done.")
		v.visit("/sessions/dropped")
		assert.Equal(v, "Retry", v.offered("#transcript"))
		v.choose("#now", "Close")
		v.Until(`!document.querySelector("form")`)
		assert.Equal(v, drover.SessionClosed, v.session("status", "dropped").State)
	})
}

func TestAReviewOnThePageSaysOnlyWhatIsTrue(t *testing.T) {
	atBothWidths(t, func(a *author) {
		a.Recast(cast{Reviewer: "echo Hm."})
		a.useCast("[review]\nangles = ['correctness']\n")
	}, func(v *browsingUser) {
		v.visit("/reviews?all")
		unanswered := v.review(5)
		v.Await("#reviews", "not reviewed")
		v.visit("/reviews/" + string(unanswered.ID))
		assert.Contains(v, v.Text("#review"), "not reviewed", "It was not finished")
		assert.Lacks(v, v.Text("#review"), "no findings")

		// The fix moves the code down, and leaves the fault in.
		const summary = "__init__.py passes *args* and **kwargs**"
		v.Repo.At(v.Stage).Write("report", `{"verdict": "findings_present", "findings": [{"severity": "high", "summary": "`+summary+
			`", "file": "app.txt", "line": 2, "recommendation": "שלום, עולם!\n`+"```"+`\na\n  b\n`+"```"+`\nZ`+strings.Repeat("\u0301", 200)+`"}]}`)
		v.Recast(cast{Reviewer: `cat "$stage/report"`, Fixer: `sed -i '1i new' app.txt; git commit -qam Move
			printf '{"dispositions": [{"threadId": "F1", "disposition": "tackled", "fixingCommitSha": "%s", "validation": "all tests pass"}]}' $(git rev-parse HEAD)`})
		halted := v.review(4, "--fix", "--max-cost", "0.015")
		v.visit("/reviews/" + string(halted.ID))
		assert.Equal(v, "Raise and go on", v.offered("#review"))
		browser.Eval[string](v.Browser, `document.querySelector("[name=max_cost]").value = "none"`)
		v.Press("#review", "Raise and go on")
		v.Await(".heading", "not converged")
		assert.Equal(v, []string{"", "It found again: F1.", "a\n  b"}, []string{v.offered("#review"), v.Text("#round-2 .result"), v.Text(".finding pre")})
		assert.Contains(v, v.Text(".finding"), summary, "Fix not accepted: Round 2 found the fault again", "The fixer had claimed: all tests pass")

		// The sentence begins at the right, and the stacked marks stay in their paragraph.
		assert.Equal(v, []any{true, "clip"}, browser.Eval[[]any](v.Browser, `((p) => {
			const x = (i) => { const range = new Range(); range.setStart(p.firstChild, i); range.setEnd(p.firstChild, i + 1); return range.getBoundingClientRect().x };
			return [x(10) < x(9), getComputedStyle(p).overflow] })(document.querySelector(".finding p:has(+ pre)"))`))

		v.visit("/reviews/" + string(halted.ID) + "/diff")
		assert.Equal(v, []int{0, 1}, []int{len(v.Texts(".code .finding")), len(v.Texts("#elsewhere .finding"))})
		v.Press("#elsewhere", "1 finding")
		v.Leave("#elsewhere", "app.txt:2")
		assert.Equal(v, "+BUG", v.Text(".line:has(+ .finding) code"))

		v.Recast(cast{Reviewer: `if grep -q BUG app.txt; then report "$(finding app.txt 3)"; else clean; fi`})
		v.visit("/reviews/" + string(v.review(0, "--fix").ID))
		assert.Equal(v, "It found nothing new.", v.Text("#round-2 .result"))
		v.Leave(".finding", "fixed in")
		assert.Equal(v, []string{"-BUG", "+fine"}, v.Texts(":is(.removed, .added) code"))
	})
}

func TestACallThatCannotBeShownWholeIsDenied(t *testing.T) {
	u := newScriptedUser(t)
	u.program = plainBinary()
	var bulk strings.Builder
	for i := 0; bulk.Len() <= 1<<20; i++ {
		fmt.Fprintf(&bulk, "%x.", i*i)
	}
	u.write("prompt", "!run touch made # "+bulk.String()+"\n!say Done.")
	done := u.message(0, "run", "--policy", "ask", "-f", "prompt")
	assert.Equal(u, []any{1, false}, []any{done.Denied, u.exists("made")})
}

func TestAMessageWithResumeLiftsAHalt(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(4, "run", "-s", "s", "!tool execute make => no\n!loop 1")
	assert.Equal(u, drover.AdmissionSessionHalted, u.message(3, "run", "-s", "s", "Plain").AdmissionReason)
	assert.Equal(u, "Built.", u.message(0, "run", "-s", "s", "--resume", "!say Built.").Text)
}
