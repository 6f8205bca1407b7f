package reviewrules_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
)

var update = flag.Bool("update", false, "rewrite the transcripts' indented lines")

// TestTranscripts plays each file in testdata. A line at the margin is a comment
// or an input, and the indented lines under it are what the rules did about it.
// Chores go well by themselves, unless a line that starts with "next" said how
// the next one of a phase goes.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			p := &player{T: t}
			for line := range strings.Lines(string(want)) {
				p.play(line)
			}
			if *update {
				if err := os.WriteFile(path, []byte(p.out.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := gocmp.Diff(string(want), p.out.String()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

type player struct {
	*testing.T
	*harness
	out     strings.Builder
	mishaps []string
}

func (p *player) say(format string, args ...any) { fmt.Fprintf(&p.out, "    "+format+"\n", args...) }

func (p *player) play(line string) {
	if strings.HasPrefix(line, " ") {
		return
	}
	p.out.WriteString(line)
	words := strings.Fields(line)
	switch {
	case len(words) == 0 || words[0] == "#":
		return
	case words[0] == "review":
		p.harness, p.mishaps = newHarness(words[1:]...), nil
		return
	case words[0] == "next":
		p.mishaps = append(p.mishaps, strings.Join(words[1:], " "))
		return
	}
	input := p.input(words)
	if words[0] == "go" {
		input = p.operate()
	}
	for ; input != nil; input = p.operate() {
		before := p.state
		p.step(input)
		p.describe(before)
	}
}

func (p *player) input(words []string) reviewrules.Input {
	switch words[0] {
	case "go":
	case "move":
		p.head = commit(90 + p.state.Round.Number)
	case "thread", "remark": // thread ID AUTHOR writer|outsider|bot TEXT
		comment := reviewrules.Comment{Author: words[2], CanWrite: words[3] == "writer", Bot: words[3] == "bot", Body: strings.Join(words[4:], " ")}
		if i := slices.IndexFunc(p.threads, func(t reviewrules.Thread) bool { return t.ID == words[1] }); i >= 0 {
			p.threads[i].Comments = append(p.threads[i].Comments, comment)
		} else {
			p.threads = append(p.threads, reviewrules.Thread{ID: words[1], Remark: words[0] == "remark", Comments: []reviewrules.Comment{comment}})
		}
	case "verify":
		return reviewrules.Verified{Passed: words[1] == "passes", Ending: "exit status 1"}
	case "stop":
		return reviewrules.Stop{}
	case "resume":
		tokens, _ := strconv.ParseInt(words[len(words)-1], 10, 64)
		return reviewrules.Resume{Raise: drover.Budget{Tokens: tokens}}
	default:
		return p.byAgent(words)
	}
	return nil
}

// byAgent reads "WHO VERB ...", where WHO is an angle or a role.
func (p *player) byAgent(words []string) reviewrules.Input {
	jobs := p.atWork()
	i := slices.IndexFunc(jobs, func(j reviewrules.Job) bool { return cmp.Or(j.Angle, string(j.Role)) == words[0] })
	if i < 0 {
		p.Fatalf("%s is not at work:\n%s", words[0], p.out.String())
	}
	job, rest := jobs[i], strings.Join(words[2:], " ")
	switch words[1] {
	case "clean":
		return answered(job, `{"verdict":"clean","findings":[]}`)
	case "finds":
		return answered(job, findingsJSON(rest))
	case "rules":
		return answered(job, rulingsJSON(words[2:]))
	case "hands":
		return answered(job, p.handoffJSON(words[2:]))
	case "says":
		return answered(job, rest)
	case "waits":
		failures, _ := strconv.Atoi(rest)
		return reviewrules.Progress{Message: job.Message, Waiting: true, Failures: failures}
	case "sees":
		p.say("%t", strings.Contains(p.state.Prompt(job, reviewrules.Portion{}), rest))
		return nil
	}
	result := drover.Message{Outcome: drover.Outcome(words[1]), StopReasonID: new(drover.StopOther), StopDetail: "Something; use `drover retry`."}
	if result.Outcome == drover.OutcomeHalted {
		result.StopReasonID = new(drover.StopBudgetExceeded)
	}
	return reviewrules.Answered{Message: job.Message, Result: result}
}

func (p *player) operate() reviewrules.Input {
	if len(p.mishaps) == 0 || !strings.HasPrefix(p.mishaps[0], string(p.state.Phase)) {
		return p.healthy()
	}
	_, mishap, _ := strings.Cut(p.mishaps[0], " ")
	p.mishaps = p.mishaps[1:]
	inspected := p.inspected()
	switch mishap {
	case "is dirty":
		inspected.Tracked = true
	case "rewrote history":
		inspected.Descends = false
	case "undoes":
		inspected.After[0].ID = commit(0)
	case "is refused":
		return reviewrules.Landed{Refusal: "the branch is protected"}
	case "lacks the commit":
		return reviewrules.Landed{Head: commit(98)}
	case "has only a stranger's reply":
		threads := slices.Clone(p.threads)
		threads[0].Resolved, threads[0].Comments = true, []reviewrules.Comment{{Body: p.head}}
		return reviewrules.Settled{Threads: threads}
	case "finds other work":
		return reviewrules.Confirmed{Head: p.head, Origin: commit(99)}
	case "commits what was left":
		inspected.Committed = inspected.Head
	case "has an untracked file":
		inspected.Untracked = true
	default:
		return reviewrules.Failed{Phase: p.state.Phase, Detail: mishap}
	}
	return inspected
}

func (p *player) describe(before reviewrules.State) {
	for _, line := range p.state.Log[len(before.Log):] {
		p.say("%s", line.Text)
	}
	for _, job := range p.atWork() {
		if !slices.Contains(before.Due(), reviewrules.Duty(reviewrules.Work{Message: job.Message})) {
			heading, _, _ := strings.Cut(p.state.Prompt(job, reviewrules.Portion{}), "\n")
			p.say("=> %s: %s", job.Session, heading)
		}
	}
	if before.Width() > p.state.Width() {
		p.say("%d at a time", p.state.Width())
	}
	if view := p.state.View(); before.Open() && !view.Open() {
		p.say("%s", strings.TrimSpace(fmt.Sprintf("VERDICT %s %s %s", view.Verdict, view.Detail, view.Apply)))
		for _, f := range view.Findings {
			p.say("- %s", strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s:%d %s (%d more) %s",
				f.ThreadID, f.Status, f.Severity, f.File, f.Line, f.Summary, len(f.Duplicates), f.FixingCommit)), " "))
		}
	}
}
