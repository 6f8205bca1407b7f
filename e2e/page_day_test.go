package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/browser"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const pageTerms = "[task]\nverify = 'test ! -e broken'\n[budget.task]\nmax_cost = 7\n"

func withTerms(a *author) {
	a.Repo.Run("switch", "--quiet", "main")
	a.Repo.Write(".drover.toml", pageTerms)
	a.Repo.Write("old.txt", "a file that is long enough to be known again\n")
	a.Repo.Write("gone.txt", "gone\n")
	a.Repo.Write("main.go", "package main\n\nvar limit = 1\n")
	a.Repo.Commit("Add the terms")
	a.useScripted(quickContinues + "default_agent = 'scripted'")
}

func TestATaskIsGivenReadLandedAndUndoneOnThePage(t *testing.T) {
	atBothWidths(t, withTerms, func(v *browsingUser) {
		v.Leave(".heading", "New task")
		v.Type("#where input", v.box.Work)
		v.Leave("#where", "Use this one")
		assert.Equal(v, []string{"test ! -e broken", "7", "manual"}, []string{v.valueOf("[name=verify]"), v.valueOf("[name=max_cost]"), v.valueOf("[name=land]")})
		assert.Lacks(v, v.Text("[name=land]"), "pull request")
		v.Type("#give textarea", "Tidy\r!say Which limit do you want?")
		v.Type("#give [name=name]", "tidy")
		v.Leave("#give", "Start the task")
		v.hears("Started task tidy.")

		v.Await("#needs #task-tidy", "Which limit do you want?")
		v.write(v.Stage+"/long.txt", strings.Repeat("line\n", 599)+"600\n")
		v.write(v.Stage+"/change", "mv old.txt new.txt; rm gone.txt; chmod +x app.txt; cp "+v.Stage+"/long.txt .; printf 'package main\\n\\nvar limit = 2 // \u202ea\\n' > main.go")
		v.Type("#task-tidy textarea", "Two\r!usage 0 0.25\r!run sh "+v.Stage+"/change\r!say Done.")
		v.Press("#task-tidy", "Answer")
		v.Await("#ready #task-tidy", "5 files, +601 -2 · $0.25 · checked")
		assert.Equal(v, "Land, Send, Close, Discard", v.offered("#task-tidy"))

		v.Leave("#task-tidy", "5 files")
		assert.Equal(v, []string{"app.txt mode: plain → executable", "gone.txt deleted +0 −1", "long.txt new +600 −0", "main.go +1 −1", "new.txt renamed"}, v.Texts(".files li"))
		assert.Equal(v, []string{"var", "U+202E"}, []string{v.Text(".added .keyword"), v.Text(".added mark")})
		assert.Equal(v, 0, len(v.Texts(`[data-line="600"]`)))
		v.Press("#file-2", "Show more (101 lines left)")
		v.Await(`[data-line="600"]`, "+600")
		v.Press("#file-2", "long.txt")
		v.Reach("#file-3", "Comment on line 1")
		v.Keys(browser.Down + browser.Down + "\rKeep the old one.")
		v.Reach("#file-3", "Comment on line 1")
		v.Keys(browser.Down + browser.Down + browser.Down + "\rMake it three.")
		v.visit("/sessions/tidy/diff")
		assert.Equal(v, []string{"Keep the old one.", "Make it three."}, []string{v.valueOf(".removed + .remark textarea"), v.valueOf(".added + .remark textarea")})
		v.Press("#remarks", "Send")
		v.hears("Sent 2 comments to tidy.")
		assert.Equal(v, 0, len(v.Texts(".remark")))
		task := assert.Must(v.client().WaitForTask(v.Context(), "tidy"))
		prompts := assert.Must(scripted.Prompts(v.box.Home + "/scripted"))
		assert.Contains(v, prompts[2].Text, fmt.Sprintf("main.go:3, at commit %.10s, which your work removes:\n> var limit = 1\nKeep the old one.", task.Base),
			fmt.Sprintf("main.go:3, at commit %.10s:\n> var limit = 2 // a\nMake it three.", task.Head))
		assert.Equal(v, 3, len(prompts))

		v.visit("/")
		v.Press("#ready", "Land")
		v.Await("#landed #task-tidy", "on main as")
		assert.Equal(v, true, v.exists("long.txt"))
		v.Press("#landed", "Undo")
		v.Await("#landed #task-tidy .badge", "undone")
		assert.Equal(v, []any{"Revert tidy on main?", false, ""}, []any{v.Confirmed(), v.exists("long.txt"), v.offered("#task-tidy")})
	})
}

func TestWorkIsProposedMovedAndClosedOnThePage(t *testing.T) {
	atBothWidths(t, withTerms, func(v *browsingUser) {
		forge := forgetest.StartGitHub(v.T, v.Repo)
		v.Repo.Run("remote", "add", "origin", forge.Setup().CloneURL)
		v.env = append(v.env, forge.Setup().Env...)
		v.useScripted(fmt.Sprintf("default_agent = 'scripted'\nagents.other = { kind = 'acp', command = [%q, 'scripted-agent'] }\n%s", v.program, forge.Setup().Config))

		v.exits(0, "run", "--worktree", "-s", "pull", "!run touch pull.txt\n!say Done.")
		v.Await("#ready", "pull")
		v.choose("#task-pull", "Open a pull request")
		v.Await("#open #task-pull", "pull request 1")
		assert.Lacks(v, v.offered("#task-pull"), "Land")
		forge.SetStatus(forge.Pulls()[0].Head, forgetest.Status{Name: "ci", State: drover.ChecksPassed})
		v.Press("#task-pull", "Merge when green")
		v.Await("#landed", "pull")
		assert.Equal(v, "", v.offered("#task-pull")) // Only the forge can revert it.

		v.exits(0, "send", "--worktree", "-s", "held", "Held\n!answer test -e began || { touch began; echo 'usage limit reached, resets in 72h' >&2; exit 1; }; echo Done.")
		v.exits(0, "send", "-s", "held", "A follow-up")
		v.Await("#working #task-held .queue", "A follow-up")
		v.Await("#working #task-held", "continues in")
		v.choose("#task-held", "Move")
		v.hears("Moved held to agent other.")
		v.Await("#ready", "held")
		v.choose("#task-held", "Discard")
		v.hears("Discarded held.")
		assert.Equal(v, "", v.Repo.Run("branch", "--list", "drover/held"))
	})
}

func TestSchedulesShowTheirTroubleOnThePage(t *testing.T) {
	atBothWidths(t, func(a *author) {
		a.useScripted(carefulPolicy)
	}, func(v *browsingUser) {
		add := func(name string, args ...string) {
			v.exits(0, append([]string{"schedule", "add", name, "--at", "1s"}, args...)...)
		}
		add("asking", "!run touch a")
		add("limited", "!say Begun.\n!fail 529 Overloaded\n!loop 1")
		add("failing", "!stop refusal")

		v.visit("/schedules")
		v.Await("#schedule-asking .runs", "needs you")
		v.Await("#schedule-limited .runs", "/99")
		v.Await("#schedule-failing", "once, at ")
		v.Press("#schedule-failing", "Run now")
		v.hears("Resumed schedule failing.")
		assert.Contains(v, v.Confirmed(), "failing has passed")

		v.Leave(".heading", "New schedule")
		v.Type("#give textarea", "Update the dependencies")
		v.Type("#give [name=name]", "deps")
		v.Type("#give [name=when]", "30 25 * * *")
		v.Press("#give", "Add the schedule")
		v.hears("25")
		browser.Eval[string](v.Browser, `document.querySelector("[name=when]").value = "30 2 29 2 *"`)
		v.Leave("#give", "Add the schedule")
		next := decode[drover.Schedule](v.exits(0, "schedule", "list", "deps", "--json")).Next[0]
		assert.Contains(v, v.Text("#schedule-deps .date"), fmt.Sprint("Feb 29, ", next.Year()), "02:30 UTC")

		// The second click of two finds Resume where Pause was.
		pause := v.Find("#schedule-deps", "Pause")
		v.Click(pause, 1)
		v.Find("#schedule-deps", "Resume")
		v.Click(pause, 2)
		v.Press("#schedule-deps", "More")
		assert.Equal(v, true, decode[drover.Schedule](v.exits(0, "schedule", "list", "deps", "--json")).Paused)
		v.choose("#schedule-deps", "Remove")
		v.hears("Removed schedule deps.")
	})
}
