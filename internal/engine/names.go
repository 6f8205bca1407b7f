package engine

import (
	"crypto/rand"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/drover-sh/drover"
)

const (
	maxIDLength   = 128
	maxNameLength = 64
	nameWords     = 3
	maxWordLength = 12
)

// newSessionName makes a name that says what the session is about, such as
// "fix-flaky-test-k3q7".
func newSessionName(title string) string {
	filler := []string{"a", "an", "and", "for", "in", "is", "it", "of", "on", "please", "that", "the", "this", "to", "with"}
	notWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(title), notWord) {
		if len(words) < nameWords && utf8.RuneCountInString(word) <= maxWordLength && !slices.Contains(filler, word) {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		words = []string{"task"}
	}
	return strings.Join(append(words, strings.ToLower(rand.Text()[:4])), "-")
}

// Ids and names appear in URLs and in commands that people paste, so they hold
// nothing that either would read as syntax.
func checkID(id drover.MessageID) error {
	if !isWord(string(id), maxIDLength, "._:@+-") {
		return Problem(drover.ProblemInvalidRequest,
			"The id %.140q is not valid; use up to %d letters, digits and . _ : @ + -, starting with a letter or digit.", id, maxIDLength)
	}
	return nil
}

func checkSessionName(name string) error {
	if !isWord(name, maxNameLength, "._-") {
		return Problem(drover.ProblemInvalidRequest,
			"The session name %.80q is not valid; use up to %d letters, digits and . _ -, starting with a letter or digit.", name, maxNameLength)
	}
	return nil
}

func isWord(s string, maxLength int, punctuation string) bool {
	for i, r := range s {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !unicode.IsMark(r) && !strings.ContainsRune(punctuation, r)) {
			return false
		}
	}
	return s != "" && utf8.RuneCountInString(s) <= maxLength
}
