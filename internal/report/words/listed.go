package words

import (
	"maps"
	"slices"

	"github.com/drover-sh/drover"
)

// Listed returns a recap as a person reads it, in which each task stands once. It has no message, branch or review
// of a task, and no task that is a need.
func Listed(r drover.Recap) drover.Recap {
	tasks, branches := map[string]bool{}, map[string]bool{}
	for _, task := range r.Tasks {
		tasks[task.Name], branches[task.Branch] = true, true
	}
	r.Outcomes = maps.Clone(r.Outcomes)
	for _, list := range []*[]drover.Message{&r.Running, &r.Waiting, &r.Finished, &r.Failed, &r.Stopped} {
		*list = without(*list, func(m drover.Message) bool {
			if tasks[m.Session] && r.Outcomes[m.Outcome] > 0 {
				r.Outcomes[m.Outcome]--
			}
			return tasks[m.Session]
		})
	}
	r.Branches = without(r.Branches, func(b drover.Branch) bool { return branches[b.Name] })
	r.Reviews = without(r.Reviews, func(review drover.Review) bool { return tasks[review.Task] })
	r.Tasks = without(r.Tasks, func(task drover.Task) bool {
		return slices.ContainsFunc(r.Needs, func(need drover.Need) bool { return need.Task != nil && need.Task.Name == task.Name })
	})
	return r
}

func without[T any](list []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), drop)
}
