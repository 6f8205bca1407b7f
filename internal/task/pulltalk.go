package task

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/textfile"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// These are the steps of a tending that read and write words on the forge.

const filesListed = 20

// marker names the task's pull request among all that any drover opens.
func (t *tender) marker() string {
	return taskrules.Digest(t.name, t.task.CreatedAt.UnixMicro(), t.task.LastEnded.UnixMicro())
}

// publish pushes the head, and has the pull request say what that has passed.
func (t *tender) publish(ctx context.Context) (err error) {
	if err := t.push(ctx); err != nil {
		return err
	}
	if t.task.Pull == nil {
		if err := t.open(ctx); err != nil {
			return err
		}
	}
	body, ours := strings.CutSuffix(strings.TrimSpace(t.pull.Body), forge.Hidden(t.marker()))
	if body = strings.TrimSpace(body); ours && render.WithEvidence(body, t.shown()) != body {
		err = t.client().Edit(ctx, "", t.marker(), render.WithEvidence(body, t.shown()))
	}
	if err != nil || !t.task.Proposal.Undraft {
		return err
	}
	if t.pull.Draft {
		if err := t.client().MarkReady(ctx); err != nil {
			return err
		}
		t.pull.Draft = false
	}
	return t.note(ctx, func(_ *taskrules.State, p *taskrules.Proposal) { p.Undraft = false })
}

// shown is the task as the forge may see it.
func (t *tender) shown() drover.Task {
	task := t.task.Task
	task.Terms.Verify = t.hide(task.Terms.Verify)
	return task
}

func (t *tender) open(ctx context.Context) error {
	messages, messagesErr := t.Store.LatestMessages(ctx, t.name, messagesObserved)
	changes, changesErr := t.repo.Changes(ctx, t.task.Base, t.head())
	template, templateErr := t.template(ctx)
	if err := cmp.Or(messagesErr, changesErr, templateErr); err != nil {
		return err
	}
	content := render.Proposal{Task: t.shown(), Template: template, Files: drover.Names{Count: len(changes)}}
	for _, prompt := range taskrules.Prompts(t.task, messages) {
		content.Asked = append(content.Asked, t.hide(prompt))
	}
	for _, m := range messages {
		if m.Text != "" && m.Origin != drover.OriginLanding && m.Origin != drover.OriginVerify {
			content.Answer = words.LastWords(t.hide(m.Text))
		}
	}
	for _, change := range changes[:min(len(changes), filesListed)] {
		content.Files.First = append(content.Files.First, change.Path)
	}
	p := t.task.Proposal
	pull, err := t.server.Propose(ctx, forge.Proposal{
		Marker: t.marker(), Title: cmp.Or(render.PullTitle(strings.Join(content.Asked, "\n")), t.name), Body: render.PullBody(content),
		From: p.From, Branch: p.Branch, Base: p.Base, Draft: p.Draft,
	})
	if t.pull = pull; err != nil {
		return err
	} else if !pull.Open {
		return t.end(ctx)
	}
	return t.note(ctx, func(s *taskrules.State, _ *taskrules.Proposal) {
		s.Pull = &drover.PullRequest{Number: pull.Number, URL: pull.URL, Draft: pull.Draft}
	})
}

// template reads the repository's from the base branch, where either forge would look for it.
func (t *tender) template(ctx context.Context) (string, error) {
	files, err := t.repo.Files(ctx, t.tip, ".")
	for _, dir := range []string{".forgejo", ".gitea", ".github", ".", "docs"} {
		for _, file := range files {
			if strings.EqualFold(file, path.Join(dir, "pull_request_template.md")) {
				data, err := t.repo.ReadFile(ctx, t.tip, file)
				if err != nil {
					return "", err
				}
				return textfile.Decode(data)
			}
		}
	}
	return "", err
}

// answer posts the agent's replies, now that the work of which they speak is pushed.
func (t *tender) answer(ctx context.Context) error {
	p := t.task.Proposal
	if len(p.Owed) == 0 {
		return nil
	}
	messages, err := t.Store.LatestMessages(ctx, t.name, messagesObserved)
	if err != nil {
		return err
	}
	said, delivered := taskrules.SaidAfter(p.Asked, messages)
	var heard []string
	for i, reply := range taskrules.Replies(len(p.Owed), said) {
		if !delivered { // They go to the agent again.
			break
		}
		c, marker := p.Owed[i], "answer:"+p.Owed[i].ID
		if c.Thread == "" {
			err = t.server.Post(ctx, t.task.Pull.Number, marker, render.Answer(c.Author, t.hide(reply), t.head()))
		} else {
			err = t.client().Reply(ctx, c.Thread, marker, render.Answer("", t.hide(reply), t.head()))
		}
		if err != nil && !errors.Is(err, forge.ErrMissing) { // The comment may have been deleted.
			return err
		}
		heard = append(heard, c.ID)
	}
	return t.note(ctx, func(_ *taskrules.State, p *taskrules.Proposal) { p.Heard, p.Owed = slices.Concat(p.Heard, heard), nil })
}

func (t *tender) readLook(ctx context.Context) (look taskrules.Look, err error) {
	look = taskrules.Look{Pull: t.pull, Poll: t.poll}
	if look.Runs, err = t.server.Runs(ctx, t.head()); err != nil {
		return look, err
	}
	if checks := forge.SumUp(look.Runs); checks == drover.ChecksFailed || checks == drover.ChecksNone {
		if look.OnTip, err = t.server.Runs(ctx, t.tip); err != nil {
			return look, err
		}
		parted, err := t.repo.MergeBase(ctx, t.head(), t.tip)
		if look.OnBase = look.OnTip; err == nil && parted != t.tip {
			look.OnBase, err = t.server.Runs(ctx, parted)
		}
		if err != nil {
			return look, err
		}
	}
	threads, err := t.client().Threads(ctx)
	if err != nil {
		return look, err
	}
	remarks, err := t.client().Remarks(ctx)
	if err != nil {
		return look, err
	}
	// An agent has written the branch that a stacked pull request goes onto.
	settings := t.tip
	if t.task.Proposal.Stacked {
		if settings, err = t.repo.Resolve(ctx, "HEAD"); err != nil {
			return look, err
		}
	}
	cfg, err := settingsAt(ctx, t.repo, settings, t.Settings())
	look.Comments = taskrules.Unheard(t.task, append(remarks, threads...), cfg.Review.Bots)
	return look, err
}

func (t *tender) goBack(ctx context.Context, failed []forge.Run, comments []taskrules.Comment) error {
	logs := make([]string, min(len(failed), taskrules.RunsShown))
	for i := range logs {
		logs[i], _ = t.server.Log(ctx, failed[i]) // A log may have expired, and its description must then do.
	}
	return t.finish(ctx, func(s taskrules.State) taskrules.State {
		s = taskrules.SentBack(s, failed, logs, comments[:min(len(comments), taskrules.CommentsAtOnce)], drover.NewMessageID())
		s.Repair.Prompt = t.hide(s.Repair.Prompt)
		return s
	})
}
