package text

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// minSecret keeps values such as "true" from being masked wherever they occur.
const minSecret = 8

// Masker returns a replacer that hides the secrets of an environment: the values
// of variables that are named like one, and the passwords in URLs.
func Masker(env []string) *strings.Replacer {
	type secret struct{ name, value string }
	var secrets []secret
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if address, err := url.Parse(value); err == nil && address.User != nil {
			value, _ = address.User.Password()
		} else if !namesSecret(name) || strings.HasPrefix(value, "/") {
			continue
		}
		if len(value) >= minSecret {
			secrets = append(secrets, secret{name, value})
		}
	}
	// One secret may begin with another.
	slices.SortStableFunc(secrets, func(a, b secret) int { return cmp.Compare(len(b.value), len(a.value)) })
	var pairs []string
	for _, s := range secrets {
		pairs = append(pairs, s.value, "[$"+s.name+"]")
	}
	return strings.NewReplacer(pairs...)
}

func namesSecret(name string) bool {
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "COOKIE"}, func(word string) bool {
		return strings.Contains(strings.ToUpper(name), word)
	})
}

// MaskCut masks a text that [Line] may have cut. It also drops the word that was
// cut, since the start of a secret no longer matches it.
func MaskCut(masker *strings.Replacer, s string) string {
	s, cut := strings.CutSuffix(masker.Replace(s), "…")
	if !cut {
		return s
	}
	return s[:strings.LastIndexAny(s, " \n")+1] + "…"
}
