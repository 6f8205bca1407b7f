package answer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
)

func dispositions(entries ...string) string {
	return `{"dispositions": [{` + strings.Join(entries, "}, {") + `}]}`
}

var (
	judged = dispositions(
		`"index": 3, "disposition": "reject", "rationale": " No. ", "duplicateOf": 3, "followUpDraft": {"title": "", "body": ""}`,
		`"Index": "0", "disposition": "defer", "duplicateOf": 1, "criterion": null, "followUpDraft": null`,
		`"index": 1, "disposition": "ACT", "criterion": "c", "duplicateOf": 2`,
		`"index": 2, "disposition": "defer", "followUpDraft": {"Title": "t", "body": "b"}, "duplicateOf": null`)
	handed = dispositions(
		`"threadId": " f2", "disposition": "Rejected", "fixingCommitSha": "none", "validation": "It is checked."`,
		`"threadId": "F1", "disposition": "tackled", "fixingCommitSha": " ABC1234 ", "validation": null`)
)

func TestJudgementAccepts(t *testing.T) {
	want := []Ruling{
		{Disposition: Defer, DuplicateOf: 2},
		{Disposition: Act, Criterion: "c", DuplicateOf: 2},
		{Disposition: Defer, Draft: &drover.Draft{Title: "t", Body: "b"}, DuplicateOf: -1},
		{Disposition: Reject, Rationale: "No.", DuplicateOf: -1},
	}
	for _, reply := range wrappings(drover.RoleJudge, judged) {
		got, err := Judgement(reply, 4)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s\n%v %s", reply, err, diff)
		}
	}
}

func TestJudgementRefuses(t *testing.T) {
	act := func(index any) string { return fmt.Sprintf(`"index": %v, "disposition": "act"`, index) }
	whole := dispositions(act(0), act(1))
	for _, c := range []struct{ reply, want string }{
		{"", "no answer"},
		{clean, `no JSON object with the key "dispositions"`},
		{`{"dispositions": null}`, "index 0 is missing"},
		{dispositions(act(0)), "index 1 is missing"},
		{dispositions(act(0), act(1), act(1)), "index 1 is repeated"},
		{dispositions(act(0), act(1), act(2)), "index 2 is unknown"},
		{dispositions(act(-1), act(1)), "index -1 is unknown"},
		{dispositions(act(0.5), act(1)), "index 0.5 is unknown"},
		{dispositions(act("null"), act(1)), "an entry has no index"},
		{dispositions(act(0), `"index": 1, "disposition": "fix"`), `at index 1, the disposition "fix"`},
		{dispositions(act(0), `"index": 1, "disposition": "defer"`), "defer needs a followUpDraft"},
		{dispositions(act(0), `"index": 1, "disposition": "defer", "followUpDraft": {}, "duplicateOf": 1`), "defer needs"},
		{dispositions(act(0), act(1)+`, "duplicateOf": 2`), "duplicateOf 2 is unknown"},
		{dispositions(act(0)+`, "duplicateOf": 1`, act(1)+`, "duplicateOf": 0`), "circle"},
		{whole + strings.Replace(whole, "act", "reject", 1), "disagree"},
		{whole + strings.ReplaceAll(whole, `"`, `'`), "malformed"},
	} {
		_, err := Judgement(c.reply, 2)
		wantError(t, c.reply, err, c.want)
	}
}

func TestHandoffAccepts(t *testing.T) {
	want := []Entry{
		{ThreadID: "F1", Disposition: Tackled, Commit: "abc1234"},
		{ThreadID: "F2", Disposition: Rejected, Validation: "It is checked."},
	}
	for _, reply := range wrappings(drover.RoleFixer, handed) {
		got, err := Handoff(reply, []string{"F1", "F2"})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s\n%v %s", reply, err, diff)
		}
	}
}

func TestHandoffRefuses(t *testing.T) {
	const badCommit = "in thread F1, tackled needs a fixingCommitSha"
	for _, c := range []struct{ old, new, want string }{
		{handed, "All fixed.", "no JSON object"},
		{handed, `{"dispositions": []}`, "thread F1 is missing"},
		{" f2", "F1", "thread F1 is repeated"},
		{" f2", "F3", "thread F3 is unknown"},
		{" f2", "", "an entry has no threadId"},
		{"tackled", "done", `the disposition "done"`},
		{"ABC1234", "none", badCommit},
		{"ABC1234", "abc123", badCommit},
		{"ABC1234", "abc123^1", badCommit},
		{"ABC1234", strings.Repeat("a", 65), badCommit},
	} {
		reply := strings.Replace(handed, c.old, c.new, 1)
		_, err := Handoff(reply, []string{"F1", "F2"})
		wantError(t, reply, err, c.want)
	}
}

func FuzzJudgement(f *testing.F) {
	for _, reply := range wrappings(drover.RoleJudge, judged) {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		rulings, err := Judgement(reply, 4)
		if checkClause(t, err); err != nil {
			return
		}
		for i := range 4 {
			r := rulings[i]
			if r.DuplicateOf != NoDuplicate {
				r = rulings[r.DuplicateOf]
			}
			if r.Disposition == "" || r.DuplicateOf != NoDuplicate || r.Disposition == Defer && r.Draft == nil {
				t.Errorf("index %d of %+v", i, rulings)
			}
		}
	})
}

func FuzzHandoff(f *testing.F) {
	for _, reply := range wrappings(drover.RoleFixer, handed) {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		threads := []string{"F1", "F2"}
		entries, err := Handoff(reply, threads)
		if checkClause(t, err); err != nil {
			return
		}
		for i, thread := range threads {
			if e := entries[i]; e.ThreadID != thread || (e.Disposition == Tackled) != (e.Commit != "") {
				t.Errorf("thread %s has %+v", thread, e)
			}
		}
	})
}
