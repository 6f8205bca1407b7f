package cli

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/version"
)

// A desk is a daemon that only takes messages in.
type desk struct {
	standIn
	dir  string
	sent []drover.Request
	// absent is the agent that cannot start.
	absent string
}

func newDesk(t *testing.T, files map[string]string) *desk {
	d := &desk{standIn: standIn{T: t}, dir: assert.Must(filepath.EvalSymlinks(t.TempDir())), absent: "absent"}
	var mu sync.Mutex
	known := map[string]any{"/v1/daemon": drover.Daemon{}, "/v1/sessions/chat": drover.Session{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		w.Header().Set(version.Header, version.String())
		path := r.URL.Path
		if r.Method == http.MethodPost {
			var request drover.Request
			_ = json.NewDecoder(r.Body).Decode(&request)
			if path += "/" + string(request.ID); known[path] == nil && request.Agent == d.absent {
				known[path] = drover.Message{ID: request.ID, Disposition: drover.DispositionBlocked}
			} else if known[path] == nil {
				d.sent = append(d.sent, request)
				known[path] = drover.Message{ID: request.ID, Session: cmp.Or(request.Session, "generated"), Disposition: drover.DispositionRun}
				known["/v1/sessions/"+request.Session] = drover.Session{Worktree: &drover.Worktree{}}
			}
		}
		answer := known[path]
		if answer == nil {
			w.WriteHeader(http.StatusNotFound)
			answer = drover.Problem{Status: http.StatusNotFound, Code: drover.ProblemNotFound, Detail: "No such thing."}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(server.Close)
	t.Setenv("DROVER_HOME", t.TempDir())
	t.Setenv("DROVER_URL", server.URL)
	t.Setenv("DROVER_TOKEN", "made-up")
	t.Chdir(d.dir)
	for name, content := range files {
		d.write(name, content)
	}
	return d
}

func (d *desk) write(name, content string) {
	assert.NoError(d, os.MkdirAll(filepath.Dir(name), 0o700))
	assert.NoError(d, os.WriteFile(name, []byte(content), 0o600))
}

func (d *desk) sessions() (names []string) {
	for _, request := range d.sent {
		names = append(names, request.Session)
	}
	return names
}

func TestFlagsOutrankFrontMatter(t *testing.T) {
	d := newDesk(t, map[string]string{"t/notes.txt": "notes", "t/a.md": "\ufeff" + strings.ReplaceAll(`---
verify: make test
review: true
model: small
land: merge
dir: ../app
attach: notes.txt
max_cost: 5
max_tool: {Bash: 9, fetch: 9}
---

Do it.
`, "\n", "\r\n")})
	d.exits(0, "send -f t/a.md --model large --review=false --max-tool fetch=2")
	got := d.sent[0]
	got.ID, got.Caller = "", nil
	assert.Equal(t, drover.Request{
		Session: "a", Prompt: "Do it.", Worktree: true, Verify: "make test", NoReview: true, Model: "large", Land: drover.LandMerge,
		Dir: filepath.Join(d.dir, "app"), Attachments: []drover.Attachment{{Name: "notes.txt", Data: []byte("notes")}}, IfBusy: drover.IfBusyQueue,
		Budget: drover.Budget{CostMicroUSD: 5e6, PerTool: map[string]int64{"bash": 9, "fetch": 2}},
	}, got)
}

func TestABatchIsSentInOrderAndOnce(t *testing.T) {
	d := newDesk(t, map[string]string{"api.md": "---\nafter: schema\n---\nAPI", "schema.md": "Schema", "plain.md": "Plain"})
	stdout, _ := d.exits(0, "send --deadline 8h -f api.md schema.md plain.md")
	assert.Equal(t, []string{"schema", "api", ""}, d.sessions())
	assert.Equal(t, []string{string(d.sent[1].ID), string(d.sent[0].ID), string(d.sent[2].ID)}, strings.Fields(stdout))
	assert.Equal(t, []any{true, []string{"schema"}, false}, []any{d.sent[0].Worktree, d.sent[1].AfterTasks, d.sent[2].Worktree})

	d.write("docs.md", "---\nafter: api\n---\nDocs")
	d.exits(0, "send -f docs.md")
	_, stderr := d.exits(0, "send --deadline 8h -f api.md schema.md")
	assert.Contains(t, stderr, "api.md was sent before")

	d.write("new.md", "---\n---\nNew")
	d.write("docs.md", "---\nafter: api\n---\nOther docs")
	_, stderr = d.exits(2, "send -f new.md docs.md")
	assert.Contains(t, stderr, "docs.md:1: there is already a session docs", "drover send -s docs")
	assert.Equal(t, []string{"schema", "api", "", "docs"}, d.sessions())

	d.exits(0, "send -s docs -f docs.md")
	assert.Equal(t, "Other docs", d.sent[4].Prompt)
}

func TestATaskThatWasTurnedAwayCanBeSentAgain(t *testing.T) {
	d := newDesk(t, map[string]string{"a.md": "---\nagent: absent\n---\nA", "b.md": "---\nafter: a\n---\nB", "c.md": "---\n---\nC"})
	_, stderr := d.exits(3, "send -f a.md b.md c.md")
	assert.Contains(t, stderr, "b.md was not sent")
	d.absent = "another"
	d.exits(0, "send -f a.md b.md c.md")
	assert.Equal(t, []string{"c", "a", "b"}, d.sessions())
}

func TestAMistakeInAnyFileSendsNothing(t *testing.T) {
	d := newDesk(t, map[string]string{"good.md": "---\nid: one\n---\nGood", "loose.md": "---\nworktree: false\n---\nLoose"})
	for matter, want := range map[string]string{
		"model: m\nmax_costs: 1":              `bad.md:3: unknown key "max_costs"; did you mean "max_cost"?`,
		"model: m\nmax_cost: lots":            `bad.md:3: max_cost cannot be "lots"`,
		"max_time: soon":                      `bad.md:2: max_time cannot be "soon"`,
		"land: auto\nmodel: m":                `bad.md:2: "auto" is not a way to land`,
		"if_busy: wait\nmodel: m":             "bad.md:2: \"wait\" is not a policy",
		"model: m\ndeadline: never":           "bad.md:3: --deadline",
		"worktree: false\nbase: main":         "bad.md:3: Only a task has a base",
		"model: m\nattach: missing.txt":       "bad.md:3: ",
		"after:\n - good\n - god":             `bad.md:4: "god" is neither a file of this command nor a task; did you mean "good"?`,
		"after: chat":                         "bad.md:2: chat has no worktree",
		"after: loose":                        "bad.md:2: loose has no worktree",
		"name: x\nsession: y":                 "bad.md:2: name opens a new session",
		"id: one":                             "bad.md:2: good.md has the id one too",
		"model: m\ndeadline: 2020-01-05 9:00": "bad.md:3: --deadline",
	} {
		d.write("bad.md", "---\n"+matter+"\n---\nBad")
		_, stderr := d.exits(2, "send --max-time 1h -f good.md loose.md bad.md")
		assert.Contains(t, stderr, want)
	}
	assert.Equal(t, 0, len(d.sent))
}

func TestAScheduleTakesFrontMatter(t *testing.T) {
	d := newStandIn(t, answers{"POST /v1/schedules": {drover.Schedule{}}})
	t.Chdir(t.TempDir())
	assert.NoError(t, os.WriteFile("a.md", []byte("---\ndeadline: 07:00\nreview: true\n---\nDo it."), 0o600))
	d.exits(0, "schedule add deps --json --tz UTC --every 1h -f a.md")
	got := decode[drover.ScheduleRequest](t, d.body("POST /v1/schedules"))
	got.Request.Caller = nil
	assert.Equal(t, drover.Request{Prompt: "Do it.", Worktree: true, Review: true, IfBusy: drover.IfBusyQueue}, got.Request)
	assert.Equal(t, "07:00", got.Deadline)

	assert.NoError(t, os.WriteFile("a.md", []byte("---\nafter: b\n---\nDo it."), 0o600))
	_, stderr := d.exits(2, "schedule add deps --every 1h -f a.md")
	assert.Contains(t, stderr, "a.md:2: after is for one task")
}
