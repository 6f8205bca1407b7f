package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/review/diff"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
)

const (
	// A page shows this many lines at first. Each request for more of a file adds linesOnRequest.
	linesInFile    = 500
	linesInDiff    = 5000
	linesOnRequest = 5000
	// linesAround is how much is shown on each side of a finding whose line has not changed.
	linesAround = 3
)

type diffContent struct {
	// Of is what has the changes, and Back the path of its page.
	Of, Back   string
	Base, Head string
	Files      []diffFile
	// Elsewhere has the findings that are about no line of Head.
	Elsewhere []shownFinding
	// Session takes comments, if it is set.
	Session string
}

func (c diffContent) Title() string { return "Changes of " + c.Of }

// Command shows the same in a terminal.
func (c diffContent) Command() string {
	return "git diff " + render.Short(c.Base) + " " + render.Short(c.Head)
}

type diffFile struct {
	diff.File
	ID    string
	Lines []diffLine
	// LeftOut counts the lines that there was no room for, and More is the query that shows the next of them.
	LeftOut int
	More    string
}

// Marks say what happened to the file, apart from its lines.
func (f diffFile) Marks() (marks []string) {
	kinds := map[string]string{"100755": "executable", "120000": "link", "160000": "submodule"}
	switch {
	case f.OldMode != "" && f.NewMode != "":
		marks = append(marks, fmt.Sprintf("mode: %s → %s", cmp.Or(kinds[f.OldMode], "plain"), cmp.Or(kinds[f.NewMode], "plain")))
	case f.NewMode != "":
		marks = append(marks, strings.TrimSpace("new "+kinds[f.NewMode]))
	case f.OldMode != "":
		marks = append(marks, "deleted")
	}
	if f.OldPath != "" {
		marks = append(marks, "renamed")
	}
	if f.Binary {
		marks = append(marks, "binary")
	}
	return marks
}

func (s *Service) sessionDiff(r *http.Request) (page, error) {
	return page{template: "diff", section: "tasks", still: true, load: func(ctx context.Context) (content, error) {
		session, err := s.Engine.Session(ctx, r.PathValue("name"))
		if err != nil {
			return nil, err
		}
		tasks, err := s.Tasks.Of(ctx, session)
		if err != nil {
			return nil, err
		} else if len(tasks) == 0 || session.Worktree.Base == "" {
			return nil, problem.New(drover.ProblemNotFound, "Session %s has no branch of its own; its edits are in its log. Use --worktree to give a session one.", session.Name)
		}
		state, err := s.Store.SessionAlone(ctx, session.Name)
		if err != nil {
			return nil, problem.Store(err)
		}
		task := tasks[0]
		c := diffContent{Of: task.Name, Back: pathOf("sessions", task.Name), Base: cmp.Or(task.Base, session.Worktree.Base), Head: cmp.Or(string(task.Head), session.Worktree.Base)}
		if state.Admits() && !task.State.Ended() {
			c.Session = task.Name
		}
		var review drover.Review
		if task.Review != "" {
			review, _ = s.Reviews.Review(ctx, string(task.Review)) // The changes are worth showing without it.
		}
		return s.diff(ctx, session.Worktree.From, state.Sandbox, c, review, r.URL.Query())
	}}, nil
}

// reviewDiff shows the review's last commit, or that of one round, or one fix.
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
		c, query := diffContent{Of: review.Target, Back: pathOf("reviews", review.ID), Base: review.Base, Head: review.Head}, r.URL.Query()
		if number, _ := strconv.Atoi(query.Get("round")); number > 0 {
			round := roundOf(review, number)
			c.Of, c.Base, c.Head = fmt.Sprintf("%s, as round %d saw them", c.Of, number), round.Base, round.Head
		} else if fix := query.Get("fix"); fix != "" {
			c.Of, c.Base, c.Head = "the fix in "+render.Short(fix), fix+"^", fix
			review.Findings = slices.DeleteFunc(review.Findings, func(f drover.Finding) bool { return f.FixingCommit != fix })
		}
		return s.diff(ctx, review.Dir, state.Spec.Sandbox, c, review, query)
	}}, nil
}

func (s *Service) openRepo(ctx context.Context, dir string, asked drover.Sandbox) (*git.Repo, error) {
	cfg := s.Settings()
	return git.Open(ctx, dir, cfg.WithoutSecrets(s.Env), confine.New(s.Home, cfg, asked))
}

// diff fills in the files. A request for more of one names the commits, which may no longer be the latest.
func (s *Service) diff(ctx context.Context, dir string, asked drover.Sandbox, c diffContent, review drover.Review, query url.Values) (content, error) {
	c.Base, c.Head = cmp.Or(query.Get("base"), c.Base), cmp.Or(query.Get("head"), c.Head)
	var patch string
	repo, err := s.openRepo(ctx, dir, asked)
	if err == nil {
		patch, err = repo.Diff(ctx, c.Base, c.Head)
	}
	if err != nil {
		return nil, problem.New(drover.ProblemNotFound, "The changes cannot be read (%v). They may have been merged and deleted; try `%s` in %s.", err, c.Command(), dir)
	}
	parsed := diff.Parse(patch)
	for _, file := range parsed.Files {
		c.Files = append(c.Files, diffFile{File: file, Lines: diffLines(parsed.Hunks(file.Path))})
	}
	for _, finding := range findingsOf(review) {
		if finding.Head != c.Head || !c.place(finding, func() ([]byte, error) { return repo.ReadFile(ctx, c.Head, finding.File) }) {
			c.Elsewhere = append(c.Elsewhere, finding)
		}
	}
	c.cut(query)
	return c, nil
}

// place puts a finding at its line, and adds the code there if the changes do not show it.
func (c *diffContent) place(finding shownFinding, read func() ([]byte, error)) bool {
	if finding.Line < 1 {
		return false
	}
	file := slices.IndexFunc(c.Files, func(f diffFile) bool { return f.Path == finding.File })
	isIt := func(l diffLine) bool { return l.New == finding.Line }
	if file < 0 || !slices.ContainsFunc(c.Files[file].Lines, isIt) {
		data, err := read()
		code := strings.Split(strings.TrimSuffix(strings.ToValidUTF8(string(data), "\uFFFD"), "\n"), "\n")
		if err != nil || finding.Line > len(code) {
			return false
		} else if file < 0 {
			file, c.Files = len(c.Files), append(c.Files, diffFile{File: diff.File{Path: finding.File}})
		}
		lines := []diffLine{{Kind: hunkLine, Text: "Unchanged code, around a finding"}}
		for n := max(finding.Line-linesAround, 1); n <= min(finding.Line+linesAround, len(code)); n++ {
			lines = append(lines, diffLine{Kind: sameLine, Text: " " + code[n-1], New: n})
		}
		c.Files[file].Lines = append(c.Files[file].Lines, lines...)
	}
	line := &c.Files[file].Lines[slices.IndexFunc(c.Files[file].Lines, isIt)]
	line.Findings = append(line.Findings, finding)
	return true
}

// cut keeps the lines that a page has room for, or those that were asked for, and colours them. It never cuts a finding off.
func (c *diffContent) cut(query url.Values) {
	room, colours := linesInDiff, colouredBytes
	for i := range c.Files {
		f := &c.Files[i]
		f.ID = fmt.Sprint("file-", i)
		from, to := 0, min(linesInFile, room)
		if query.Get("file") == f.Path {
			from, _ = strconv.Atoi(query.Get("from"))
			from = min(max(from, 0), len(f.Lines))
			to = from + linesOnRequest
		} else if query.Has("file") {
			to = 0
		}
		for n, line := range f.Lines {
			if len(line.Findings) > 0 && !query.Has("file") {
				to = max(to, n+1+linesAround)
			}
		}
		to = min(to, len(f.Lines))
		f.Lines, f.LeftOut, room = f.Lines[from:to], len(f.Lines)-to, max(room-to, 0)
		f.More = "?" + url.Values{"base": {c.Base}, "head": {c.Head}, "file": {f.Path}, "from": {strconv.Itoa(to)}}.Encode()
		colour(f.Path, f.Lines, &colours)
	}
}
