package agent

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/drover-sh/drover/internal/sys/text"
)

// patchInput bounds the time that finding a diff can take.
const patchInput = 64 << 10

// Patch is a unified diff of one edit. An agent may tell only the piece of a file
// that it changes, so the hunks have no line numbers.
func Patch(path, before, after string) string {
	whole := func(s string) string {
		if s = text.Head(s, patchInput); s != "" && !strings.HasSuffix(s, "\n") {
			return s + "\n"
		}
		return s
	}
	var hunks strings.Builder
	_, unified, _ := strings.Cut(udiff.Unified("a", "b", whole(before), whole(after)), "+++ b\n")
	for line := range strings.Lines(unified) {
		if strings.HasPrefix(line, "@@") {
			line = "@@\n"
		}
		hunks.WriteString(line)
	}
	return PatchOfHunks(path, hunks.String())
}

// PatchOfHunks is [Patch] for an agent that has made the diff itself.
func PatchOfHunks(path, hunks string) string {
	if hunks == "" {
		return ""
	}
	path = text.Line(path, len(path))
	return "--- " + path + "\n+++ " + path + "\n" + strings.TrimSuffix(hunks, "\n") + "\n"
}
