package issuerules

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func posted(marker string) forge.Comment {
	return forge.Comment{ID: marker, Body: "Words.\n\n" + forge.Hidden(marker), CanWrite: true}
}

func TestTheEarliestTrustedClaimOfTheHighestRoundHolds(t *testing.T) {
	first, second := NewClaim(1, "a", "Bug", []forge.Labelling{{ID: "l.1"}, {ID: "l.2"}}), NewClaim(1, "b", "", nil)
	later := NewClaim(2, "c", "bug", []forge.Labelling{{ID: "l.3"}})
	stranger := func(c forge.Comment) forge.Comment { c.CanWrite = false; return c }
	bot := func(c forge.Comment) forge.Comment { c.CanWrite, c.Bot = false, true; return c }
	quoting := forge.Comment{CanWrite: true, Body: "> " + forge.Hidden(second.Marker())}
	for name, c := range map[string]struct {
		comments []forge.Comment
		holder   drover.MessageID
		released bool
	}{
		"none":                 {nil, "", false},
		"two at once":          {[]forge.Comment{posted(first.Marker()), posted(second.Marker()), posted(second.ReleaseMarker())}, "a", false},
		"released":             {[]forge.Comment{posted(first.Marker()), posted(first.ReleaseMarker())}, "a", true},
		"a later round":        {[]forge.Comment{posted(first.Marker()), posted(later.Marker()), posted(second.Marker())}, "c", false},
		"a stranger's claim":   {[]forge.Comment{stranger(posted(later.Marker())), posted(first.Marker())}, "a", false},
		"a stranger's release": {[]forge.Comment{posted(first.Marker()), stranger(posted(first.ReleaseMarker()))}, "a", false},
		"a claim from CI":      {[]forge.Comment{bot(posted(first.Marker())), posted(second.Marker())}, "a", false},
		"a quoted claim":       {[]forge.Comment{quoting, posted("claim.x.y.z"), posted(first.Marker())}, "a", false},
	} {
		if holder, released := Holder(c.comments); holder.ID != c.holder || released != c.released {
			t.Errorf("%s: got %+v, released %t", name, holder, released)
		}
	}
	holder, _ := Holder([]forge.Comment{posted(first.Marker())})
	assert.Equal(t, first, holder)
}

func TestWhichIssuesMayBeClaimed(t *testing.T) {
	old, anew := forge.Labelling{ID: "1", CanWrite: true}, forge.Labelling{ID: "2", CanWrite: true}
	labelled, named := NewClaim(1, "a", "bug", []forge.Labelling{old}), NewClaim(1, "a", "", []forge.Labelling{old})
	held := func(c Claim) []forge.Comment { return []forge.Comment{posted(c.Marker())} }
	over := func(c Claim) []forge.Comment { return append(held(c), posted(c.ReleaseMarker())) }
	for name, c := range map[string]struct {
		label     string
		labelling forge.Labelling
		comments  []forge.Comment
		last      State
		round     int
		why       string
	}{
		"labelled by a writer":           {label: "BUG", labelling: old, round: 1},
		"labelled by a stranger":         {label: "bug", labelling: forge.Labelling{ID: "1", By: "eve"}, why: "labelled by eve"},
		"edited by a stranger":           {label: "bug", labelling: forge.Labelling{ID: "1", CanWrite: true, Edited: true}, why: "has edited it"},
		"without the label":              {label: "other", why: "lost the label"},
		"named":                          {round: 1},
		"held":                           {label: "bug", labelling: old, comments: held(labelled), why: "Another drover"},
		"held, and named":                {comments: held(labelled), why: "Another drover"},
		"held, and labelled anew":        {label: "bug", labelling: anew, comments: held(labelled), round: 2},
		"held by name, and labelled":     {label: "bug", labelling: anew, comments: held(named), why: "Another drover"},
		"over":                           {label: "bug", labelling: old, comments: over(labelled), why: "taken before"},
		"over after it was named":        {label: "bug", labelling: old, comments: over(named), why: "taken before"},
		"over, and named":                {comments: over(labelled), round: 2},
		"over, and labelled anew":        {label: "bug", labelling: anew, comments: over(named), round: 2},
		"labelled anew by a stranger":    {label: "bug", labelling: forge.Labelling{ID: "2"}, comments: over(labelled), why: "write access"},
		"over, with its comments gone":   {label: "bug", labelling: old, last: State{Task: "t", Claim: labelled}, why: "taken before"},
		"over here, and never released":  {comments: held(labelled), last: State{Task: "t", Claim: labelled}, round: 2},
		"a claim that was never allowed": {label: "bug", labelling: old, last: State{Claim: labelled}, round: 1},
	} {
		sight := Sight{forge.Issue{Number: 7, Open: true, Labels: []string{"Bug"}}, c.labelling, c.comments}
		if got := Judge(sight, c.label, c.last); got.Round != c.round || !strings.Contains(got.Detail, c.why) || (got.State == "") != (c.round > 0) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	assert.Equal(t, drover.IssueSkipped, Judge(Sight{}, "", State{}).State)
}

func TestAnIssueComesAfterItsOpenBlockersOrWaits(t *testing.T) {
	on := func(number int) forge.Blocker { return forge.Blocker{Number: number, Open: true} }
	b := Blockers{
		1: {on(3), on(2), {Number: 9}}, 2: {on(3)}, 4: {on(5)}, 5: {on(4)}, 6: {on(4)}, 7: {on(8)},
		10: {{Number: 3, Open: true, Elsewhere: "o/r"}},
	}
	assert.Equal(t, []int{3, 2, 1, 5, 4, 6, 7}, b.Order([]int{1, 2, 3, 4, 5, 6, 7}))
	tasks := map[int]string{2: "two", 3: "three"}
	after, waits := b.After(1, tasks)
	assert.Equal(t, []string{"three", "two"}, after)
	assert.Equal(t, "", waits)
	for number, why := range map[int]string{4: "#5, which in turn", 6: "#4, which is open", 7: "#8, which is open", 10: "o/r#3"} {
		_, waits := b.After(number, tasks)
		assert.Contains(t, waits, why)
	}
}

func TestNamesDifferByRepositoryAndRound(t *testing.T) {
	s := State{Place: forge.Place{Name: ".My..Repo.lock"}, Number: 12, Claim: Claim{Round: 1, ID: "abc"}}
	assert.Equal(t, []string{"issue-12", "issue-12-my-repo-lock", "issue-12-abc"}, s.Names())
	s.Claim.Round = 2
	assert.Equal(t, []string{"issue-12-2", "issue-12-my-repo-lock-2", "issue-12-abc"}, s.Names())
}
