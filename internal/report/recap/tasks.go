package recap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// byTask gives each task that needs a person one need, in place of those of its messages and reviews.
func byTask(needs []drover.Need, tasks []drover.Task, reviews []drover.Review) []drover.Need {
	taskOf := map[drover.ReviewID]string{}
	for _, review := range reviews {
		taskOf[review.ID] = review.Task
	}
	for _, task := range tasks {
		var own []drover.Need
		byReview := task.Review != "" && slices.ContainsFunc(needs, func(need drover.Need) bool { return need.Kind == drover.NeedReview && need.Review == task.Review })
		needs = slices.DeleteFunc(needs, func(need drover.Need) bool {
			if need.Session == task.Name && (task.Parent == "" || need.Approval != nil) {
				need.Task = &task
				own = append(own, need)
			}
			// A review's verdict may be about an earlier head, so only the task speaks for it.
			return need.Session == task.Name || taskOf[need.Review] == task.Name
		})
		if words.NeedsPerson(task) && !slices.ContainsFunc(own, func(need drover.Need) bool { return need.Approval != nil }) {
			own = []drover.Need{ofTask(task, own, byReview)}
		}
		needs = append(needs, own...)
	}
	return needs
}

// ofTask keeps the kind of the need that the task's last message or review has, so that a script which looks for that finds it.
func ofTask(task drover.Task, own []drover.Need, byReview bool) drover.Need {
	need := drover.Need{
		Kind: drover.NeedTask, Task: &task, Session: task.Name, Message: task.Message, Title: task.Title, Review: task.Review,
		Text: cmp.Or(task.Detail, "It "+words.TaskNews(task)+"."), Command: cmp.Or(string(task.Command), dismissal(task.Name)),
	}
	if byReview || task.State == drover.TaskFindings && task.Review != "" {
		need.Kind = drover.NeedReview
	}
	for _, part := range own {
		need.Queued = max(need.Queued, part.Queued)
		switch {
		case part.Message != task.Message || part.Kind == drover.NeedLeftOut || part.Kind == drover.NeedUndo:
			if !strings.Contains(need.Text, part.Text) {
				need.Text += " " + part.Text
			}
		case task.State == drover.TaskFailed || task.State == drover.TaskHalted:
			need.Kind, need.Command = part.Kind, part.Command
		default:
			need.Kind = part.Kind
		}
	}
	return need
}
