package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// quotedLength is how much of a line of code goes with a comment on it.
const quotedLength = 300

// A comment is on a line of a commit. Its field is named "line COMMIT NUMBER PATH".
type comment struct {
	commit, path string
	number       int
	text         string
}

func commentsIn(form url.Values) (comments []comment) {
	for name := range form {
		if parts := strings.SplitN(name, " ", 4); len(parts) == 4 && parts[0] == "line" && strings.TrimSpace(form.Get(name)) != "" {
			number, _ := strconv.Atoi(parts[2])
			comments = append(comments, comment{commit: parts[1], number: number, path: parts[3], text: strings.TrimSpace(typed(form, name))})
		}
	}
	slices.SortFunc(comments, func(a, b comment) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.number, b.number), cmp.Compare(a.commit, b.commit))
	})
	return comments
}

// sendComments quotes each line, since the agent may have moved it by the time it reads the comment.
func (s *Service) sendComments(ctx context.Context, name string, form url.Values) (string, error) {
	comments := commentsIn(form)
	if len(comments) == 0 {
		return s.send(ctx, name, form)
	}
	task, err := s.Tasks.Task(ctx, name)
	if err != nil {
		return "", err
	}
	state, err := s.Store.SessionAlone(ctx, name)
	if err != nil {
		return "", problem.Store(err)
	}
	repo, err := s.openRepo(ctx, state.Worktree.From, state.Sandbox)
	if err != nil {
		return "", problem.Invalid(err)
	}
	parts := []string{cmp.Or(strings.TrimSpace(typed(form, "prompt")), fmt.Sprintf("See to %s on the changes", words.Count(len(comments), "comment")))}
	for _, c := range comments {
		place := fmt.Sprintf("%s:%d, at commit %.10s", text.OneLine(c.path), c.number, c.commit)
		if c.commit == task.Base {
			place += ", which your work removes"
		}
		data, _ := repo.ReadFile(ctx, c.commit, c.path) // The comment must do for a file that is too large.
		if code := strings.Split(string(data), "\n"); len(data) > 0 && c.number >= 1 && c.number <= len(code) {
			place += ":\n> " + text.Line(code[c.number-1], quotedLength)
		}
		parts = append(parts, place+"\n"+c.text)
	}
	_, err = s.followUp(ctx, drover.Request{ID: idOf(form), Session: name, Prompt: strings.Join(parts, "\n\n")})
	return fmt.Sprintf("Sent %s to %s.", words.Count(len(comments), "comment"), name), err
}
