package web

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/review/diff"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
)

// A browser slows down with many more lines than this.
const (
	linesInFile = 2000
	linesInDiff = 20_000
)

type diffContent struct {
	// Of is what has the changes, and Back the path of its page.
	Of, Back   string
	Base, Head string
	Files      []diffFile
}

func (c diffContent) Title() string { return "Changes of " + c.Of }

// Command shows the same, with nothing left out.
func (c diffContent) Command() string {
	return "git diff " + render.Short(c.Base) + " " + render.Short(c.Head)
}

type diffFile struct {
	diff.File
	Lines []diffLine
	// LeftOut counts the lines that there was no room for.
	LeftOut int
}

type diffLine struct {
	// Class is "added", "removed", "hunk", "file" or "same".
	Class, Text string
	// Number is the line's in the new file, where that is known.
	Number int
}

func (s *Service) sessionDiff(r *http.Request) (page, error) {
	return page{template: "diff", section: "sessions", still: true, load: func(ctx context.Context) (content, error) {
		session, err := s.Engine.Session(ctx, r.PathValue("name"))
		if err != nil {
			return nil, err
		}
		tree := session.Worktree
		if tree == nil || tree.Base == "" {
			return nil, problem.New(drover.ProblemNotFound, "Session %s has no branch of its own; its edits are in its log. Use --worktree to give a session one.", session.Name)
		}
		state, err := s.Store.SessionAlone(ctx, session.Name)
		if err != nil {
			return nil, problem.Store(err)
		}
		last, err := s.Store.LastBranch(ctx, session.Name, tree.Branch)
		if err != nil {
			return nil, problem.Store(err)
		}
		return s.diff(ctx, tree.From, state.Sandbox, diffContent{Of: tree.Branch, Back: pathOf("sessions", session.Name), Base: cmp.Or(last.Base, tree.Base), Head: tree.Branch})
	}}, nil
}

func (s *Service) reviewDiff(r *http.Request) (page, error) {
	return page{template: "diff", section: "reviews", still: true, load: func(ctx context.Context) (content, error) {
		review, err := s.Reviews.Review(ctx, r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		state, err := s.Store.Review(ctx, review.ID)
		if err != nil {
			return nil, problem.Store(err)
		}
		return s.diff(ctx, review.Dir, state.Spec.Sandbox, diffContent{Of: review.Target, Back: pathOf("reviews", review.ID), Base: review.Base, Head: review.Head})
	}}, nil
}

func (s *Service) diff(ctx context.Context, dir string, asked drover.Sandbox, c diffContent) (content, error) {
	var patch string
	repo, err := git.Open(ctx, dir, s.Env, confine.New(s.Home, s.Settings(), asked))
	if err == nil {
		patch, err = repo.Diff(ctx, c.Base, c.Head)
	}
	if err != nil {
		return nil, problem.New(drover.ProblemNotFound, "The changes cannot be read (%v). They may have been merged and deleted; try `%s` in %s.", err, c.Command(), dir)
	}
	parsed, room := diff.Parse(patch), linesInDiff
	for _, file := range parsed.Files {
		shown := diffFile{File: file}
		if room > 0 {
			shown.Lines = diffLines(parsed.Hunks(file.Path))
			fits := min(len(shown.Lines), linesInFile, room)
			shown.Lines, shown.LeftOut, room = shown.Lines[:fits], len(shown.Lines)-fits, room-fits
		} else {
			shown.LeftOut = file.Added + file.Removed
		}
		c.Files = append(c.Files, shown)
	}
	return c, nil
}

// diffLines reads hunks, which may follow the names of their files.
func diffLines(patch string) (lines []diffLine) {
	all, number := strings.Split(strings.TrimSuffix(patch, "\n"), "\n"), 0
	for i := 0; i < len(all) && patch != ""; i++ {
		line := diffLine{Class: "same", Text: all[i]}
		switch name, isName := strings.CutPrefix(line.Text, "--- "); {
		case isName && i+2 < len(all) && all[i+1] == "+++ "+name && strings.HasPrefix(all[i+2], "@@"):
			line, i = diffLine{Class: "file", Text: name}, i+1
		case line.Text == "@@" && len(lines) > 0 && lines[len(lines)-1].Class == "file":
			number = 0
			continue
		case strings.HasPrefix(line.Text, "@@"):
			_, after, _ := strings.Cut(line.Text, " +")
			number, _ = strconv.Atoi(after[:len(after)-len(strings.TrimLeft(after, "0123456789"))]) // 0 if it has none.
			line.Class = "hunk"
		case strings.HasPrefix(line.Text, "-"):
			line.Class = "removed"
		case strings.HasPrefix(line.Text, `\`):
			line.Class = "hunk"
		default:
			if strings.HasPrefix(line.Text, "+") {
				line.Class = "added"
			}
			if line.Number = number; number > 0 {
				number++
			}
		}
		lines = append(lines, line)
	}
	return lines
}
