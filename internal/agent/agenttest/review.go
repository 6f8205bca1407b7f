package agenttest

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

// Schema is a strict one with a nullable field, like those of a review.
const Schema = `{"type":"object","additionalProperties":false,"required":["verdict","file"],` +
	`"properties":{"verdict":{"type":"string","enum":["clean"]},"file":{"type":["string","null"]}}}`

// Fitting is an answer that fits [Schema].
const Fitting = `{"verdict":"clean","file":null}`

// ReviewersShell is the commands with which a reviewer reads a [Rig.Checkout] that has a.go.
const ReviewersShell = `git diff HEAD...HEAD -- a.go; git diff --stat; git show HEAD:a.go | head; git log --oneline -5; ` +
	`git status --short; git blame -L 1,2 a.go; git grep -n package; rg -n 'pack.*e' .; rg --files -g '*.go'; ` +
	`sed -n 1,20p a.go; nl -ba a.go | sed -n '1,20p'; grep -rn package .; find . -name '*.go' | wc -l`

// Checkout makes the agent's folder a linked git worktree, and returns its main
// work tree. Both hold the files, with TREE replaced by "head" or "main", and
// MARKS by a folder for [Rig.Leaks].
func (r *Rig) Checkout(files map[string]string) (main string) {
	r.t.Helper()
	main = filepath.Join(filepath.Dir(r.Box.Work), "main")
	for _, args := range [][]string{
		{"init", main},
		{"-C", main, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Begin"},
		{"-C", main, "worktree", "add", "--detach", r.Box.Work},
	} {
		git := exec.CommandContext(r.t.Context(), "git", args...)
		git.Env = r.Box.Env()
		if output, err := git.CombinedOutput(); err != nil {
			r.t.Fatalf("git %s: %v: %s", args, err, output)
		}
	}
	for tree, dir := range map[string]string{"main": main, "head": r.Box.Work} {
		fill := strings.NewReplacer("TREE", tree, "MARKS", r.Box.Tmp)
		for name, content := range files {
			WriteFile(r.t, filepath.Join(dir, fill.Replace(name)), fill.Replace(content))
		}
	}
	return main
}

// Leaks returns, sorted and without the prefix, each word such as canary-head-hook
// that has reached the model or has become a file in MARKS.
func (r *Rig) Leaks() []string {
	r.t.Helper()
	marks, err := os.ReadDir(r.Box.Tmp)
	assert.NoError(r.t, err)
	var seen []string
	for _, mark := range marks {
		seen = append(seen, mark.Name())
	}
	for _, request := range r.API.Requests() {
		seen = append(seen, request.Body)
	}
	leaks := map[string]bool{}
	for _, match := range regexp.MustCompile(`canary-([a-z-]+)`).FindAllStringSubmatch(strings.Join(seen, " "), -1) {
		leaks[match[1]] = true
	}
	return slices.Sorted(maps.Keys(leaks))
}

// Review runs a whole turn under the read-only policy, and returns the names of
// the tools that it allowed and denied as well.
func (r *Rig) Review(text string) (events Trace, allowed, denied []string) {
	r.t.Helper()
	readOnly, _ := policy.BuiltIn("read-only")
	judge := gate.New(home.Home{Dir: filepath.Join(r.Box.Home, "drover")}, r.Box.Work, r.Launch.Process.Env)
	r.Deliver(agent.Prompt{Text: text})
	events = Until(r.t, r.Conn, nil, func(event agent.Event) bool {
		if asks, ok := event.(agent.ToolAsks); ok {
			verdict := judge.Decide(readOnly, asks.Full)
			allow := verdict.Action == drover.ActionAllow
			if allow {
				allowed = append(allowed, asks.Full.Name)
			} else {
				denied = append(denied, asks.Full.Name)
			}
			asks.Answer(agent.Decision{Allow: allow, Reason: verdict.Reason})
		}
		return EndsTurn(event)
	})
	return events, allowed, denied
}
