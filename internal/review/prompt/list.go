package prompt

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	ellipsis = "…"
	// minText is the shortest that a text is cut before less important ones are dropped for it.
	minText = 80
)

// A labeller names a finding in a list. Labels are never shortened.
type labeller func(index int, f drover.Finding) string

func byIndex(index int, _ drover.Finding) string { return fmt.Sprintf("[%d]", index) }

func byThread(_ int, f drover.Finding) string { return fmt.Sprintf("[%s]", f.ThreadID) }

func byStatus(_ int, f drover.Finding) string {
	label := strings.TrimSpace(fmt.Sprintf("%s %s", f.ThreadID, f.Status))
	if f.FixingCommit != "" {
		label += " in " + f.FixingCommit
	}
	return fmt.Sprintf("(%s, from round %d)", label, f.Round)
}

// An entry is a finding as it is listed, with its most important texts first.
type entry struct {
	label  string
	fields []field
}

type field struct{ lead, text string }

// listFindings lists every finding in about room bytes. The longest are shortened
// first, and all to the same size.
func listFindings(findings []drover.Finding, label labeller, room int) string {
	entries := make([]entry, len(findings))
	sizes := make([]int, len(findings))
	for i, finding := range findings {
		entries[i] = newEntry(label(i, finding), finding)
		room -= len(entries[i].label) + len("\n")
		for _, f := range entries[i].fields {
			sizes[i] += len(f.lead) + len(f.text)
		}
	}
	share := fairShare(sizes, room)
	var list strings.Builder
	for _, e := range entries {
		e.write(&list, share)
	}
	return list.String()
}

func newEntry(label string, f drover.Finding) entry {
	e := entry{label: label}
	e.add(" ", string(f.Severity)+place(f.Report)+": "+f.Summary)
	e.add("\n  fixer: ", f.FixerNote)
	e.add("\n  judge: ", f.Rationale)
	e.add("\n  recommendation: ", f.Recommendation)
	e.add("\n  source: ", f.Source)
	for _, other := range f.Duplicates {
		words := other.Source + place(other) + ": " + other.Summary
		if other.Recommendation != f.Recommendation {
			words += "\n" + other.Recommendation
		}
		e.add("\n  also from ", words)
	}
	return e
}

func place(r drover.Report) string {
	switch {
	case r.File == "":
		return ""
	case r.Line < 1:
		return " " + quotePath(r.File)
	}
	return fmt.Sprintf(" %s:%d", quotePath(r.File), r.Line)
}

// add indents a text's further lines, so that none can pass for a field or an entry.
func (e *entry) add(lead, words string) {
	lines := strings.FieldsFunc(strings.TrimSpace(text.Printable(words)), text.IsLineBreak)
	if len(lines) > 0 {
		e.fields = append(e.fields, field{lead, strings.Join(lines, "\n    ")})
	}
}

// write writes the label, and as many fields as can say something in room bytes.
func (e entry) write(list *strings.Builder, room int) {
	var sizes []int
	var least int
	for i, f := range e.fields {
		if least += min(len(f.text), minText); i > 0 && least+len(f.lead) > room {
			break
		}
		room -= len(f.lead)
		sizes = append(sizes, len(f.text))
	}
	share := fairShare(sizes, room)
	list.WriteString(e.label)
	for _, f := range e.fields[:len(sizes)] {
		if short := shorten(f.text, share); short != "" {
			list.WriteString(f.lead + short)
		}
	}
	list.WriteByte('\n')
}

// fairShare returns the highest cap on sizes that keeps their sum within room.
func fairShare(sizes []int, room int) int {
	if len(sizes) == 0 {
		return 0
	}
	return sort.Search(slices.Max(sizes), func(share int) bool {
		var sum int
		for _, size := range sizes {
			sum += min(size, share+1)
		}
		return sum > room
	})
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for end := limit - len(ellipsis); end > 0; end-- {
		if utf8.RuneStart(s[end]) {
			return s[:end] + ellipsis
		}
	}
	return ""
}

func listPaths(paths []string) string {
	var list strings.Builder
	for i, path := range paths {
		if list.Len() > maxAside {
			return list.String() + more(len(paths)-i)
		}
		list.WriteString(quotePath(path) + "\n")
	}
	return list.String()
}

// quotePath quotes a path only if it would not show as it is on one line.
func quotePath(path string) string {
	if quoted := strconv.Quote(path); quoted[1:len(quoted)-1] != path {
		return quoted
	}
	return path
}

func more(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%s and %d more", ellipsis, count)
}
