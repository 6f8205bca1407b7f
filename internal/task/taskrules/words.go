package taskrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	filesNamed = 10
	gistLength = 200
	// bodyBytes is how much of a prompt goes into a commit's message.
	bodyBytes     = 1500
	subjectLength = 72
)

type repairPlan struct {
	Repair
	// cause completes "it", as in "conflicts with main in a.go".
	cause string
}

func conflictRepair(s State, trial Trial) repairPlan {
	files := trial.Conflicts[s.Name]
	return repairPlan{
		cause:  fmt.Sprintf("conflicts with %s in %s", s.Onto, listFiles(files)),
		Repair: Repair{Tip: trial.Tip, Verify: s.Terms.Verify, Failing: drover.TaskConflict, Prompt: conflictPrompt("what has landed on "+s.Onto, trial.Tip, files, s.Repairs+1)},
	}
}

func conflictPrompt(with, commit string, files []string, try int) string {
	return fmt.Sprintf("Your work conflicts with %s since you began. drover has begun to merge its commit %.12s into your branch. "+
		"These files have conflicts:\n%s\nResolve them so that both your change and the other one keep their purpose, and remove the conflict markers. "+
		"Do not abort the merge, and do not rebase. drover commits the result when you finish. This is try %d of %d.",
		with, commit, text.Fence(strings.Join(files, "\n")), try, maxRepairs)
}

// BothChecks returns a shell command that passes if two do. Either may be empty.
func BothChecks(a, b string) string {
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b)
	}
	return fmt.Sprintf("(%s\n) && (%s\n)", a, b)
}

func failureRepair(s State, trial Trial) repairPlan {
	failure, verify := trial.Failure, BothChecks(s.Terms.Verify, trial.Failure.Command)
	return repairPlan{
		cause: fmt.Sprintf("fails the check together with %s: %s", s.Onto, failure.gist()),
		Repair: Repair{Tip: trial.Tip, Verify: verify, Failing: drover.TaskRed, Prompt: fmt.Sprintf(
			"Your work merges cleanly with %s, but the result fails this check (%s):\n%s\nThe end of its output:\n%s\n"+
				"drover has begun to merge %[1]s, at commit %.12[5]s, into your branch. Make the two work together, and do not weaken the check or its tests to pass. "+
				"drover commits the result when you finish. This is try %d of %d.",
			s.Onto, failure.Check.Ending, text.Fence(failure.Command), text.Fence(failure.Check.Output), trial.Tip, s.Repairs+1, maxRepairs)},
	}
}

// gist is how a check ended, with the last lines that it printed.
func (f Failure) gist() string {
	output := strings.TrimSpace(f.Check.Output)
	if output = text.OneLine(text.Last(output, gistLength)); output == "" {
		return f.Check.Ending
	}
	return f.Check.Ending + " (" + output + ")"
}

func inTheWay(s State, files []string) string {
	return fmt.Sprintf("Your uncommitted work on %s is in the way: %s. It goes on once you have committed or moved that.", s.Onto, listFiles(files))
}

func listFiles(files []string) string {
	return words.Names(drover.Names{Count: len(files), First: files[:min(len(files), filesNamed)]})
}

// Prompts returns the starts of what people have asked of a task since it last ended.
func Prompts(s State, messages []*session.Message) (prompts []string) {
	for _, m := range messages {
		if givesWork(m) && m.CreatedAt.After(s.LastEnded) {
			prompts = append(prompts, cmp.Or(m.Gist, m.Title))
		}
	}
	return prompts
}

// CommitMessage words the commit that lands a task, or reverts it. prompts are those that people sent it.
func CommitMessage(s State, prompts []string) string {
	var subject string
	var body []string
	for i, prompt := range prompts {
		first, rest, _ := strings.Cut(strings.TrimLeft(strings.ReplaceAll(prompt, "\r\n", "\n"), "# \t\n"), "\n")
		if line := text.Line(first, subjectLength); i > 0 {
			body = append(body, "Then: "+text.Line(prompt, gistLength))
		} else if subject = line; line != strings.TrimSpace(first) {
			body = append(body, excerpt(first+"\n"+rest))
		} else if strings.TrimSpace(rest) != "" {
			body = append(body, excerpt(rest))
		}
	}
	if subject = cmp.Or(subject, s.Name); s.Landing.Revert {
		return fmt.Sprintf("Revert %q\n\nThis takes back the work that commit %s brought.\n\nDrover-Undo: %s\n", subject, s.Landed, s.Name)
	}
	return strings.Join(slices.Concat([]string{subject}, body, []string{"Drover-Task: " + s.Name}), "\n\n") + "\n"
}

func excerpt(prompt string) string { return clip(strings.TrimSpace(prompt), bodyBytes) }

func clip(s string, limit int) string {
	if s = text.Printable(s); len(s) > limit {
		return text.First(s, limit) + "…"
	}
	return s
}
