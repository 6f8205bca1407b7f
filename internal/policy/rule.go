package policy

import (
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/shell"
)

// A Rule is one of a user's. It matches if each of its conditions does, and a
// condition matches if any of its items does.
//
// A rule that allows is read narrowly, and any other broadly.
type Rule struct {
	Action drover.Action
	Reason string
	// Line is where the config file has it.
	Line int

	Kinds []drover.ToolKind
	// Tools are patterns for the tool's name, in any letter case.
	Tools    []string
	Paths    []PathPattern
	Commands []CommandPattern
}

func (r Rule) matches(j *judge, a *act) bool {
	allows := r.Action == drover.ActionAllow
	if a.passive() && (allows || r.Paths == nil && r.Commands == nil) {
		return false
	}
	return j.spend(1) && r.matchesKind(j.call.Kind, a.file, allows) && r.matchesTool(j.call.Name) &&
		r.matchesCommand(j, a, allows) && r.matchesPath(j, a, allows)
}

// matchesKind also counts what a command does to a file, so that a rule on
// edits holds for a redirection.
func (r Rule) matchesKind(kind drover.ToolKind, f *file, allows bool) bool {
	if r.Kinds == nil || r.hasKind(kind) {
		return true
	}
	if f == nil || kind != drover.ToolExecute || r.Paths == nil && (allows || f.access < reads) {
		return false
	}
	return r.hasKind([...]drover.ToolKind{
		looks: drover.ToolSearch, mentions: drover.ToolRead, reads: drover.ToolRead,
		writes: drover.ToolEdit, moves: drover.ToolMove, removes: drover.ToolDelete,
	}[f.access])
}

func (r Rule) hasKind(kind drover.ToolKind) bool {
	wider := kind
	switch kind {
	case drover.ToolDelete, drover.ToolMove:
		wider = drover.ToolEdit
	case drover.ToolSearch:
		wider = drover.ToolRead
	default:
	}
	return slices.Contains(r.Kinds, kind) || slices.Contains(r.Kinds, wider)
}

func (r Rule) matchesTool(name string) bool {
	return r.Tools == nil || slices.ContainsFunc(r.Tools, func(pattern string) bool {
		return shell.Match(strings.ToLower(pattern), strings.ToLower(name))
	})
}

func (r Rule) matchesCommand(j *judge, a *act, allows bool) bool {
	if r.Commands == nil {
		return true
	}
	// A rule on a command alone has no say on the files that it is redirected to.
	if a.command == nil || len(a.command.Args) == 0 || a.redirect && r.Paths == nil {
		return false
	}
	return slices.ContainsFunc(r.Commands, func(p CommandPattern) bool { return p.matches(j, a.command, allows) })
}

func (r Rule) matchesPath(j *judge, a *act, allows bool) bool {
	fits := func(f *file) bool {
		return slices.ContainsFunc(r.Paths, func(p PathPattern) bool { return p.matches(j, f, allows) })
	}
	switch {
	case r.Paths == nil:
		return true
	case a.file != nil:
		return fits(a.file)
	case !allows || r.Commands == nil: // A path alone allows no program to run.
		return false
	}
	for i := range a.command.files {
		if !fits(&a.command.files[i]) {
			return false
		}
	}
	return len(a.command.files) > 0
}

// Kinds lists those that a rule can name.
func Kinds() []drover.ToolKind {
	return []drover.ToolKind{
		drover.ToolRead, drover.ToolSearch, drover.ToolEdit, drover.ToolDelete, drover.ToolMove,
		drover.ToolExecute, drover.ToolFetch, drover.ToolOther,
	}
}
