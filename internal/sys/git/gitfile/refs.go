package gitfile

import (
	"fmt"
	"strings"
)

// PackedRefs returns the object of each ref in a packed-refs file.
func PackedRefs(content string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(content) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); IsID(id) {
			refs[name] = id
		}
	}
	return refs
}

// WithoutRefs returns a packed-refs file less some of its refs.
func WithoutRefs(content string, drop func(name string) bool) string {
	var kept strings.Builder
	dropping := false
	for line := range strings.Lines(content) {
		// The line after a tag has its commit.
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); line[0] != '^' {
			dropping = IsID(id) && drop(name)
		}
		if !dropping {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// IsID reports whether s is the full name of an object.
func IsID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// A LogEntry is one line of a reflog. Each entry of the stash is one.
type LogEntry struct {
	ID string
	// Author has the time too.
	Author, Message string
}

// ParseLog returns the entries of a reflog, oldest first.
func ParseLog(content string) (entries []LogEntry) {
	for line := range strings.Lines(content) {
		line = strings.TrimSuffix(line, "\n")
		facts, message, _ := strings.Cut(line, "\t")
		if fields := strings.SplitN(facts, " ", 3); len(fields) == 3 && IsID(fields[1]) {
			entries = append(entries, LogEntry{ID: fields[1], Author: fields[2], Message: message})
		}
	}
	return entries
}

// FormatLog has each line name the entry before it, since git finds stash@{1} by that.
func FormatLog(entries []LogEntry) string {
	var log strings.Builder
	for i, e := range entries {
		previous := strings.Repeat("0", len(e.ID))
		if i > 0 {
			previous = entries[i-1].ID
		}
		fmt.Fprintf(&log, "%s %s %s\t%s\n", previous, e.ID, e.Author, e.Message)
	}
	return log.String()
}
