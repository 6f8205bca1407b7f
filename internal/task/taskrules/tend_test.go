package taskrules

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func openTask() State {
	return State{Task: drover.Task{Name: "a", Head: "h", Onto: "main", Pull: &drover.PullRequest{Number: 1}}, Proposal: &Proposal{Base: "main", Merge: true}}
}

// runs has one check with a state, or none.
func runs(state drover.Checks) []forge.Run {
	if state == drover.ChecksNone {
		return nil
	}
	return []forge.Run{{Name: "ci", State: state}}
}

func TestWhatAPullRequestsChecksCallFor(t *testing.T) {
	const passed, failed, pending, none = drover.ChecksPassed, drover.ChecksFailed, drover.ChecksPending, drover.ChecksNone
	for _, c := range []struct {
		head, base, tip drover.Checks
		polls           time.Duration
		want            Action
	}{
		{passed, none, none, 0, Rest},
		{passed, failed, failed, 1, Conclude},
		{pending, passed, passed, 99, Rest},
		{failed, passed, passed, 1, GoBack},
		{failed, none, none, 1, GoBack},
		{failed, passed, pending, 1, GoBack},
		{failed, failed, failed, 1, Rest},
		{failed, passed, failed, 1, Rest},
		{failed, pending, pending, 1, Rest},
		{failed, failed, passed, 1, CatchUp},
		{none, none, none, 9, Rest},
		{none, none, none, 10, Conclude},
		{none, passed, passed, 99, Rest},
	} {
		look := Look{Pull: forge.Pull{HeadSHA: "h"}, Runs: runs(c.head), OnBase: runs(c.base), OnTip: runs(c.tip), Poll: time.Minute}
		s, _, _ := Weigh(openTask(), look, time.Unix(0, 0))
		if _, got, _ := Weigh(s, look, time.Unix(0, 0).Add(c.polls*time.Minute)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAPullRequestKeepsItsPromisesWhateverTheForgeShows(t *testing.T) {
	states := []drover.Checks{drover.ChecksPassed, drover.ChecksFailed, drover.ChecksFailed, drover.ChecksPending, drover.ChecksNone}
	merges, spent := 0, 0
	for seed := range uint64(300) {
		random, s, now := rand.New(rand.NewPCG(seed, 0)), openTask(), time.Unix(0, 0)
		look, sent, turns := Look{Runs: runs(drover.ChecksPending), OnTip: runs(drover.ChecksPassed), Poll: time.Minute}, map[string]bool{}, 0
		var threads []forge.Thread
		for step := range 80 {
			switch now = now.Add(time.Minute); random.IntN(6) {
			case 0:
				look.Runs = runs(states[random.IntN(len(states))])
			case 1:
				threads = append(threads, forge.Thread{Remark: true, Comments: []forge.Comment{{ID: fmt.Sprint(step), CanWrite: step%3 > 0}}})
			}
			look.Pull, look.Comments = forge.Pull{HeadSHA: string(s.Head), BaseBranch: "main"}, Unheard(s, threads, nil)
			next, action, failed := Weigh(s, look, now)
			if s = next; action == Conclude {
				block := []drover.MergeBlock{"", drover.BlockRules}[random.IntN(2)]
				if _, merge, _ := Concluded(s, look.Pull, block, now); merge {
					assert.Equal(t, []any{drover.ChecksPassed, drover.MergeBlock(""), 0}, []any{forge.SumUp(look.Runs), block, len(look.Comments)})
					merges++
				}
			}
			if action != GoBack {
				continue
			}
			turns++
			s = SentBack(s, failed, nil, look.Comments, "m")
			var news []string
			for _, c := range look.Comments {
				news, s.Proposal.Heard = append(news, c.ID), append(s.Proposal.Heard, c.ID)
				assert.Equal(t, true, threads[slices.IndexFunc(threads, func(t forge.Thread) bool { return t.Comments[0].ID == c.ID })].Comments[0].CanWrite)
			}
			if len(failed) > 0 {
				news = append(news, string(s.Head))
			}
			for _, key := range news {
				assert.Equal(t, false, sent[key])
				sent[key] = true
			}
			if random.IntN(2) == 0 {
				s.Head, look.Runs = drover.OptionalText(fmt.Sprint("h", step)), nil
			}
		}
		if turns > maxTurns || s.Repairs > maxRepairs {
			t.Fatalf("seed %d: %d turns, and %d repairs in a row", seed, turns, s.Repairs)
		}
		spent += turns / maxTurns
	}
	assert.Equal(t, true, merges > 0 && spent > 0)
}

func TestOnlyTrustedAndOpenCommentsAreHeard(t *testing.T) {
	s := openTask()
	s.Proposal.Heard = []string{"old"}
	unheard := Unheard(s, []forge.Thread{
		{ID: "t", Comments: []forge.Comment{
			{ID: "old", CanWrite: true}, {ID: "stranger"}, {ID: "answer", Own: true, Body: "Done\n" + forge.Hidden("x")}, {ID: "new", Own: true},
		}},
		{ID: "r", Resolved: true, Comments: []forge.Comment{{ID: "resolved", CanWrite: true}}},
		{Remark: true, Comments: []forge.Comment{{ID: "listed", Author: "Lint[bot]", Bot: true}}},
		{Remark: true, Comments: []forge.Comment{{ID: "namesake", Author: "lint"}}},
		{Remark: true, Comments: []forge.Comment{{ID: "unlisted", Author: "other", Bot: true}}},
	}, []string{"lint"})
	assert.Equal(t, 2, len(unheard))
	assert.Equal(t, []any{"new", "t", 2, "listed", ""}, []any{unheard[0].ID, unheard[0].Thread, len(unheard[0].Earlier), unheard[1].ID, unheard[1].Thread})
}

func TestEachCommentGetsAReplyHoweverTheAgentWritesIt(t *testing.T) {
	assert.Equal(t, []string{"Renamed.\nSee a.go.", "No.", "All done."},
		Replies(3, []string{"All done.\n\n**Reply 1:** Renamed.\nSee a.go.\n\n### Reply to comment 2\nNo.\nReply 9: Nobody asked."}))
	assert.Equal(t, []string{"Yes.", "The check passes now."}, Replies(2, []string{"reply 1. Yes.", "The check passes now."}))
}

func TestALogIsCutToItsFailingPart(t *testing.T) {
	const stamp = "2027-01-05T10:00:00.1234567Z "
	noise := strings.Repeat(stamp+"ok\r\n", 500)
	part := failingPart(noise + stamp + "\x1b[31m--- FAIL: TestCart\x1b[0m\r\n" + stamp + "  want 3\r\n" + noise + stamp + "##[error]exit code 1\r\n" + strings.Repeat("Cleaning up\n", 99))
	assert.Contains(t, part, "…\n--- FAIL: TestCart\n  want 3\n", "ok\n##[error]exit code 1")
	assert.Lacks(t, part, "Cleaning", "2027")
	assert.Equal(t, true, len(part) < 400)
}
