package prompt

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

// Sizes in bytes.
const (
	// maxPrompt is for a prompt that lists findings. A diff has no limit here.
	maxPrompt = 400_000
	// maxAside is for each list that is not what the prompt is about.
	maxAside  = 80_000
	maxOutput = 16_000
)

// A Context is what every prompt of a round shares.
type Context struct {
	Round int
	// HighOnly is set when only high findings will be acted on.
	HighOnly           bool
	Target, Base, Head string
	// Earlier is what former rounds found, each with its status.
	Earlier []drover.Finding
}

// Reviewer asks for a review of one part of the diff, which it never shortens. The
// part counts from 1, and files has the changed paths of all parts.
func (s Set) Reviewer(c Context, angle string, part, parts int, files []string, diff string) string {
	title := fmt.Sprintf("Review round %d: %s", c.Round, text.Line(angle, maxLine))
	var split string
	if parts > 1 {
		title += fmt.Sprintf(" (part %d of %d)", part, parts)
		split = splitDiff
	}
	return join(
		title, s.guidance(string(drover.RoleReviewer)), s.guidance(angle),
		c.setting(readOnly), c.earlier(earlierForReviewer, nil), c.lateRound(lateForReviewer),
		"## Changed files", text.Fence(listPaths(files)),
		"## The diff", split, text.Fence(diff),
		format(drover.RoleReviewer),
	)
}

// Judge asks for a ruling on each cluster, numbered from 0.
func (s Set) Judge(c Context, clusters []drover.Finding) string {
	return around(clusters, byIndex, join(
		fmt.Sprintf("Judge round %d", c.Round), s.guidance(string(drover.RoleJudge)),
		c.setting(readOnly), c.earlier(earlierForJudge, nil), c.lateRound(lateForJudge),
		"## The findings", indices(len(clusters)),
	), format(drover.RoleJudge))
}

// Appeal asks the judge about threads that the fixer declined, numbered from 0. The
// answer is a judgement, in which act upholds a thread.
func (s Set) Appeal(c Context, threads []drover.Finding) string {
	return around(threads, byIndex, join(
		fmt.Sprintf("Appeal round %d", c.Round), s.guidance(string(drover.RoleJudge)),
		c.setting(readOnly), c.earlier(earlierForJudge, threads),
		"## The appeal", appeal, indices(len(threads)),
	), format(drover.RoleJudge))
}

// Fixer asks for a fix of each thread. verify is the command that must pass, if any.
func (s Set) Fixer(c Context, threads []drover.Finding, verify string) string {
	if verify != "" {
		verify = join("## The check", verifyCommand, text.Fence(verify))
	}
	return around(threads, byThread, join(
		fmt.Sprintf("Fix round %d", c.Round), s.guidance(string(drover.RoleFixer)),
		c.setting(ownWorktree), c.earlier(earlierForFixer, threads), verify,
		"## The threads",
	), format(drover.RoleFixer))
}

// Again asks once more, in the same session, after an answer that could not be read.
func Again(role drover.Role, problem string) string {
	return join("Try again", unreadable, text.Fence(text.Line(problem, maxLine)), format(role))
}

// FixAgain sends the fixer back after a bad handoff, or with the output of a verify
// command that failed.
func FixAgain(problem, output string) string {
	if output != "" {
		output = join("This is the end of the command's output.", text.Fence(tail(text.Printable(output), maxOutput)))
	}
	return join("Try again", notAccepted, text.Fence(text.Line(problem, maxLine)), output, fixAgain, format(drover.RoleFixer))
}

// around lists findings in the room that the rest of a prompt leaves.
func around(findings []drover.Finding, label labeller, before, after string) string {
	room := max(maxPrompt-len(before)-len(after), maxAside)
	return join(before, text.Fence(listFindings(findings, label, room)), after)
}

// join makes paragraphs of the pieces that are not empty.
func join(pieces ...string) string {
	return strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), "\n\n")
}

func tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	start := len(s) - limit
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return ellipsis + s[start:]
}
