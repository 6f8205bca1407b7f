package issuerules

import (
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
)

// Withdrawn says why the work on an issue is no longer wanted, if it is not.
func (s State) Withdrawn(sight Sight) End {
	// A label that has been given anew was removed in between.
	relabelled := sight.Labelling.ID != "" && sight.Labelling.ID != s.Labelling
	switch {
	case !sight.Open:
		return Closed
	case s.Label != "" && (!HasLabel(sight.Issue, s.Label) || relabelled):
		return Unlabelled
	}
	return ""
}

// EndOf says how a task has ended, if it has.
func EndOf(task drover.Task) End {
	switch {
	case task.State == drover.TaskLanded:
		return Landed
	case task.State.Ended():
		return Dropped
	}
	return ""
}

// A Notice tells the people on an issue that its task has come to rest short of its goal.
type Notice struct {
	// Marker is empty if there is nothing to tell. It stays the same for as long as the task rests.
	Marker string
	// Answerable is set if a comment carries the task on. None may lift a guard's halt or approve a tool call.
	Answerable bool
}

// Notice returns the one that a task calls for as it stands.
func (s State) Notice(task drover.Task) Notice {
	var answerable bool
	switch task.State {
	case drover.TaskQuestion:
		answerable = task.LastWords != "" // Without any, it waits for an approval.
	case drover.TaskEmpty, drover.TaskRed, drover.TaskFindings, drover.TaskConflict, drover.TaskFailed:
		answerable = true
	case drover.TaskHalted:
	default:
		return Notice{}
	}
	return Notice{"notice." + digest(s.Claim.ID, task.Message, task.State, task.Head, answerable), answerable}
}

// Owes reports whether a task calls for a notice that has not been posted.
func (s State) Owes(task drover.Task) bool {
	marker := s.Notice(task).Marker
	return s.Phase == Watching && marker != "" && marker != s.Told
}

// HeldMarker is that of the post which says that some answers must wait.
func HeldMarker(answers []forge.Comment) string { return "held." + digest(answers[0].ID) }

// Answers returns the trusted comments that the task has yet to get, if one of them answers a notice. Those
// from before it go along, and do not carry the task on by themselves.
func (s State) Answers(notice Notice, comments []forge.Comment) []forge.Comment {
	unheard := func(comments []forge.Comment) []forge.Comment {
		return slices.DeleteFunc(Trusted(comments), func(c forge.Comment) bool { return slices.Contains(s.Heard, c.ID) })
	}
	told := slices.IndexFunc(comments, func(c forge.Comment) bool { return c.Has(notice.Marker) })
	if !notice.Answerable || told < 0 || len(unheard(comments[told:])) == 0 {
		return nil
	}
	return unheard(comments)
}

// Trusted returns the comments that may reach an agent: what people with write access, and the token's user,
// have written by hand.
func Trusted(comments []forge.Comment) []forge.Comment {
	return slices.DeleteFunc(slices.Clone(comments), func(c forge.Comment) bool {
		return c.Bot || !c.CanWrite && !c.Own || forge.EndsInMarker(c.Body)
	})
}

// Hear returns the state in which some comments have been sent to the task.
func (s State) Hear(comments []forge.Comment) State {
	s.Heard = slices.Clip(s.Heard)
	for _, comment := range comments {
		s.Heard = append(s.Heard, comment.ID)
	}
	return s
}
