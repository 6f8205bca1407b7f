package engine

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	maxIDLength   = 128
	maxNameLength = 64
	nameWords     = 3
	maxWordLength = 12
)

// withoutSecrets returns the start of a prompt, for a name, a title or a commit's subject.
// It masks before it cuts, since half a secret would no longer match.
func withoutSecrets(prompt, dir string, env []string, length int) string {
	masked := holdback.Rule{Secrets: git.SecretsOf(dir, env)}.Mask(text.Head(strings.TrimSpace(prompt), excerptBytes))
	return text.Line(toldSecret().ReplaceAllStringFunc(masked, func(told string) string {
		parts := toldSecret().FindStringSubmatch(told)
		// An ordinary word may follow too, as in "the password is wrong".
		if !strings.ContainsAny(parts[1], "=") && !strings.ContainsAny(parts[2], "0123456789") {
			return told
		}
		return parts[1] + "[secret]"
	}), length)
}

// toldSecret matches a value that a text itself calls a secret, or that is the password in a URL.
var toldSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:password|passwd|passphrase|secret|token|key|bearer)["']?(?:\s*[:=]\s*|\s+(?:is\s+|to\s+)?)|://[^\s:/@]+:)([^\s@\[]{6,})`)
})

// newSessionName makes a name that says what the session is about, such as
// "fix-flaky-test-k3q7".
func newSessionName(title string) string {
	filler := []string{"a", "an", "and", "for", "in", "is", "it", "of", "on", "please", "that", "the", "this", "to", "with"}
	notWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	// A long run with a digit in it may be a key of a form that drover does not know.
	title = strings.Join(slices.DeleteFunc(strings.Fields(title), func(run string) bool {
		return strings.Contains(run, "[secret]") || strings.Contains(run, "[$") || len(run) >= 2*maxWordLength/3 && strings.ContainsAny(run, "0123456789")
	}), " ")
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
