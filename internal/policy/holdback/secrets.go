package holdback

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

var (
	// privateKey needs a body after the header, so that code which only names the header passes.
	// In JSON and in a variable, the lines are joined by \n.
	privateKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?:(?:\r?\n|(?:\\r)?\\n)(?:[ \t+-]*[\w+/=]?[\w+/=:,. -]*?))+?)(?:\r?\n|(?:\\r)?\\n)[ \t+-]*-----END `)
	})
	// token matches the forms that name their issuer, and that no ordinary text has.
	token = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}|glpat-[\w-]{20,}|sk-(?:ant|proj)-[\w-]{60,}|sk_live_[A-Za-z0-9]{24,}|` +
			`xox[bp]-\d{8,}-[\w-]{20,}|npm_[A-Za-z0-9]{36}|AKIA[A-Z2-7]{16}\b|AGE-SECRET-KEY-1[A-Z0-9]{58})`)
	})
	// tokenMarks spare most files the pattern, which is slow.
	tokenMarks = strings.Fields("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk-ant- sk-proj- sk_live_ xoxb- xoxp- npm_ AKIA AGE-SECRET")
)

func (r Rule) secretsIn(content []byte) (faults []Fault) {
	has := func(s string) bool { return bytes.Contains(content, []byte(s)) }
	if has("PRIVATE KEY") {
		for _, match := range privateKey().FindAllSubmatch(content, -1) {
			if line := lastLongLine(string(match[1])); line != "" {
				faults = append(faults, Fault{Reason: drover.LeftOutPrivateKey, Evidence: line})
			}
		}
	}
	for _, secret := range r.Secrets {
		if has(secret.Value) && !isPlaceholder(secret.Value) {
			faults = append(faults, Fault{Reason: drover.LeftOutSecret, Secret: "$" + secret.Name, Evidence: lastLongLine(secret.Value)})
		}
	}
	if slices.ContainsFunc(tokenMarks, has) {
		for _, match := range token().FindAll(content, -1) {
			if !isPlaceholder(string(match)) {
				faults = append(faults, Fault{Reason: drover.LeftOutSecret, Evidence: string(match)})
			}
		}
	}
	return faults
}

// lastLongLine tells one key from another, since all keys of a kind begin alike.
func lastLongLine(body string) (long string) {
	for line := range strings.Lines(strings.NewReplacer(`\r\n`, "\n", `\n`, "\n").Replace(body)) {
		if line = strings.TrimSpace(line); len(line) >= len(long) && strings.Trim(line, ".") != "" {
			long = line
		}
	}
	return long
}

// isPlaceholder is true of the values that people put where a secret will go, or use for a local server.
func isPlaceholder(value string) bool {
	value = strings.ToLower(value)
	return slices.Contains([]string{"password", "postgres", "postgresql", "localhost", "development", "minioadmin", "disabled", "undefined"}, value) ||
		strings.HasPrefix(value, "your") || strings.HasPrefix(value, "${") || strings.HasPrefix(value, "<") ||
		slices.ContainsFunc([]string{"example", "changeme", "change-me", "change_me", "placeholder", "xxxxxxxx", "00000000"}, func(word string) bool {
			return strings.Contains(value, word)
		})
}

// Mask hides the secrets in a text.
func (r Rule) Mask(s string) string {
	s = text.MaskerOf(slices.DeleteFunc(slices.Clone(r.Secrets), func(secret text.Secret) bool {
		return isPlaceholder(secret.Value) || strings.Contains(secret.Value, "\n")
	})).Replace(s)
	if slices.ContainsFunc(tokenMarks, func(mark string) bool { return strings.Contains(s, mark) }) {
		s = token().ReplaceAllString(s, hidden)
	}
	if !strings.Contains(s, "PRIVATE KEY") {
		return s
	}
	return privateKey().ReplaceAllStringFunc(s, func(key string) string {
		body := privateKey().FindStringSubmatch(key)[1]
		lines := strings.Split(body, "\n")
		for i, line := range lines {
			// A line of a patch keeps its sign. One with spaces in it is no part of a key, and may be code.
			if sign := min(i, 1); len(line) > sign && !strings.Contains(strings.TrimSpace(line[sign:]), " ") {
				lines[i] = line[:sign] + hidden
			}
		}
		return strings.Replace(key, body, strings.Join(lines, "\n"), 1)
	})
}

const hidden = "[secret]"

// MaskPatch is [Rule.Mask] for a patch, which keeps its lines. It also hides the values
// in a new file such as .env, and all that is added to the files named in whole.
// Nothing else is left out, since a change could then hide code from its reviewers.
func (r Rule) MaskPatch(patch string, whole []string) string {
	var out strings.Builder
	var name string
	var isNew, inHunk bool
	for line := range strings.Lines(patch) {
		switch added := inHunk && strings.HasPrefix(line, "+"); {
		case strings.HasPrefix(line, "diff --git "):
			name, isNew, inHunk = "", false, false
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case !inHunk && strings.HasPrefix(line, "--- "):
			isNew = line == "--- /dev/null\n"
		case !inHunk && strings.HasPrefix(line, "+++ "):
			name = strings.TrimPrefix(strings.Trim(line[len("+++ "):], "\"\t\n"), "b/")
		case added && slices.Contains(whole, name):
			line = "+" + hidden + "\n"
		case added && isNew && IsEnvFile(name) && !r.Allows(name):
			if variable, value, _ := strings.Cut(line, "="); strings.TrimSpace(value) != "" {
				line = variable + "=" + hidden + "\n"
			}
		}
		out.WriteString(line)
	}
	return r.Mask(out.String())
}
