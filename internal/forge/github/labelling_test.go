package github

import (
	"testing"
	"time"
)

func TestUnapprovedEdits(t *testing.T) {
	second := func(n int64) time.Time { return time.Unix(n, 0) }
	const labelled = 10
	for _, c := range []struct {
		name         string
		edited, read int64
		want         int
	}{
		{"before the labelling", 9, 10, 0},
		{"in its second", 10, 10, 1},
		{"after it", 11, 11, 1},
		{"between the reading and a later labelling", 9, 8, 1},
		{"before such a reading", 8, 8, 0},
	} {
		if got := unapproved([]edit{{EditedAt: second(c.edited)}}, second(labelled), second(c.read).Format(time.RFC3339)); len(got) != c.want {
			t.Errorf("an edit %s: got %v", c.name, got)
		}
	}
}
