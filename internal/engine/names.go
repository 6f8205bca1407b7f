package engine

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	nameWords     = 3
	maxWordLength = 12
)

// withoutSecrets returns the start of a prompt, for a name, a title or a commit's subject.
// It masks before it cuts, since half a secret would no longer match.
func withoutSecrets(prompt, dir string, env []string) string {
	masked := holdback.Rule{Secrets: git.SecretsOf(dir, env)}.Mask(text.Head(strings.TrimSpace(prompt), excerptBytes))
	return toldSecret().ReplaceAllStringFunc(masked, func(told string) string {
		parts := toldSecret().FindStringSubmatch(told)
		// An ordinary word may follow too, as in "the password is wrong".
		if !strings.ContainsAny(parts[1], "=") && !strings.ContainsAny(parts[2], "0123456789") {
			return told
		}
		return parts[1] + "[secret]"
	})
}

// toldSecret matches a value that a text itself calls a secret, or that is the password in a URL.
var toldSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:password|passwd|passphrase|secret|token|key|bearer)["']?(?:\s*[:=]\s*|\s+(?:is\s+|to\s+)?)|://[^\s:/@]+:)([^\s@\[]{6,})`)
})

// SessionName makes a name that says what the session is about, such as
// "fix-flaky-test-k3q7".
func SessionName(title string) string {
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
