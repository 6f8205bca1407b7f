package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
)

// signLimit is ample for an agent that holds the key, or for a touch of a hardware key.
const signLimit = 20 * time.Second

// A Landing is work that is to go on a branch.
type Landing struct {
	// Span is the work. A reversed one reverts it.
	Span     Span
	Strategy drover.Strategy
	Message  string
	// Trial is for a commit that no branch will take, and that therefore is not signed.
	Trial bool
	// Always is for a merge that must be on record even if it changes nothing.
	Always bool
}

// Land returns the commit that tip would become with the changes of a span, which are merged with
// the span's start as the base. That is tip if they change nothing, and "" if they conflict.
// No ref leads to it, and no work tree is touched. It is signed if the person's commits are.
func (r *Repo) Land(ctx context.Context, tip string, l Landing) (commit string, conflicts []string, err error) {
	r = r.Source()
	trees, err := r.resolveTrees(ctx, &tip, &l.Span.From, &l.Span.To)
	if err != nil {
		return "", nil, err
	}
	room, err := r.newMergeRoom(tip, false)
	if err != nil {
		return "", nil, err
	}
	defer room.close()
	b := builder{room: room, trees: trees}
	tree, conflicts, err := b.merge(ctx, tip, l.Span)
	switch {
	case err != nil, tree == "":
		return "", conflicts, err
	case tree == trees[tip] && !l.Always:
		return tip, nil, nil
	}
	if !l.Trial {
		answer, err := r.ask(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
		if b.sign = answer == "true"; err != nil {
			return "", nil, err
		}
	}
	parents := []string{tip}
	switch l.Strategy {
	case drover.StrategyMerge:
		parents = append(parents, l.Span.To)
	case drover.StrategyRebase:
		if commit, err = b.replay(ctx, tip, l.Span); err != nil {
			return "", nil, err
		} else if trees[commit] == tree {
			return commit, nil, nil
		}
	case drover.StrategySquash:
	}
	commit, err = b.commit(ctx, tree, strings.TrimRight(l.Message, "\n")+"\n", nil, parents...)
	return commit, nil, err
}

// resolveTrees turns revisions into the ids of commits, and returns the tree of each by that id.
func (r *Repo) resolveTrees(ctx context.Context, revs ...*string) (trees map[string]string, err error) {
	var questions strings.Builder
	for _, rev := range revs {
		if !isObjectID(*rev) {
			if *rev, err = r.Resolve(ctx, *rev); err != nil {
				return nil, err
			}
		}
		fmt.Fprintf(&questions, "%s^{commit}\n%[1]s^{tree}\n", *rev)
	}
	out, err := r.run(ctx, command{args: []string{"cat-file", "--batch-check=%(objectname)"}, stdin: questions.String()})
	if err != nil {
		return nil, err
	}
	answers, trees := strings.Split(out, "\n"), map[string]string{}
	for i, rev := range revs {
		if len(answers) < 2*i+2 || !isObjectID(answers[2*i]) || !isObjectID(answers[2*i+1]) {
			return nil, errorf(ErrUnknown, "the commit %.12s is not in this repository; run `git fetch`", *rev)
		}
		*rev = answers[2*i]
		trees[*rev] = answers[2*i+1]
		r.commits.Store(*rev, nil)
	}
	return trees, nil
}

// A builder makes the commits of one landing.
type builder struct {
	room *mergeRoom
	// trees has the tree of each commit that it has met.
	trees map[string]string
	sign  bool
}

func (b builder) merge(ctx context.Context, onto string, span Span) (tree string, conflicts []string, err error) {
	switch ours, base, theirs := b.trees[onto], b.trees[span.From], b.trees[span.To]; {
	case ours == base:
		return theirs, nil, nil
	case theirs == base, theirs == ours:
		return ours, nil, nil
	}
	return b.room.merge(ctx, onto, span)
}

// replay repeats the commits of a span on tip, less those that change nothing there.
// It returns "" if one conflicts, or if they are not a plain line from the span's start.
func (b builder) replay(ctx context.Context, tip string, span Span) (string, error) {
	const fields = 7
	out, err := b.room.repo.ask(ctx, "log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--encoding=UTF-8", "--date=raw",
		"--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%B", span.To, "^"+span.From, "--")
	if err != nil {
		return "", err
	}
	commits, previous := slices.Collect(slices.Chunk(records(out), fields)), span.From
	for _, c := range commits {
		if len(c) < fields || c[2] != previous {
			return "", nil
		}
		previous, b.trees[c[0]] = c[0], c[1]
	}
	for _, c := range commits {
		id, parent, message := c[0], c[2], c[6]
		author := []string{"GIT_AUTHOR_NAME=" + cmp.Or(c[3], "unknown"), "GIT_AUTHOR_EMAIL=" + c[4], "GIT_AUTHOR_DATE=@" + c[5]}
		switch tree, _, err := b.merge(ctx, tip, Span{parent, id}); {
		case err != nil, tree == "":
			return "", err
		case parent == tip && !b.sign:
			tip = id
		case tree != b.trees[tip]:
			if tip, err = b.commit(ctx, tree, message, author, tip); err != nil {
				return "", err
			}
		}
	}
	return tip, nil
}

func (b builder) commit(ctx context.Context, tree, message string, author []string, parents ...string) (string, error) {
	c := command{args: []string{"commit-tree", "--no-gpg-sign", tree}, access: writesObjects, stdin: message, env: author}
	if b.sign {
		// Without a terminal's name, gpg cannot ask in the one where the daemon was started.
		c.args[1], c.access, c.patience, c.env = "-S", signs, signLimit, append(c.env, "GPG_TTY=")
	}
	for _, parent := range parents {
		c.args = append(c.args, "-p", parent)
	}
	out, err := b.room.repo.commitAsPerson(ctx, c)
	if b.sign && err != nil && ctx.Err() == nil {
		cause := wordsOf(err)
		if errors.Is(err, errTooSlow) {
			cause = fmt.Sprintf("no signature came within %s", signLimit)
		}
		return "", fmt.Errorf("the commit could not be signed, as your commit.gpgSign asks (%s); unlock the key in its agent, and try again", cause)
	} else if err != nil {
		return "", err
	}
	id := strings.TrimSpace(out)
	b.trees[id] = tree
	b.room.repo.commits.Store(id, nil)
	return id, nil
}

// wordsOf returns what a failed git said.
func wordsOf(err error) string {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.words
	}
	return err.Error()
}
