package schedulerules_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestOnlyASlotThatTakesAnIssueIsOnRecord(t *testing.T) {
	s := newStory(t, request{Every: "5m"}, "2027-01-05T10:00:00Z")
	s.Work.Issues = "bug"
	slot := func(after time.Duration, issues ...drover.Issue) {
		s.now = s.now.Add(after)
		s.do(schedulerules.Tick{})
		assert.Equal(t, "", s.Try.Note)
		s.do(schedulerules.Took{Issues: issues})
	}
	waiting := drover.Issue{Number: 3, State: drover.IssueWaiting}
	slot(5*time.Minute, drover.Issue{State: drover.IssueTaken, Task: "issue-1"}, drover.Issue{State: drover.IssueKnown, Task: "issue-2"}, waiting)
	assert.Equal(t, []drover.Issue{waiting}, s.View().Left)
	slot(8 * time.Hour)
	view := s.View()
	assert.Equal(t, []any{1, []string{"issue-1"}, drover.OutcomeCompleted}, []any{len(view.Runs), view.Runs[0].Tasks, view.Runs[0].Outcome})
	assert.Equal(t, true, len(view.Left)+len(s.Events)+view.Failures == 0 && view.Current == nil)
}
