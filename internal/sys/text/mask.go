package text

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// minSecret keeps values such as "true" from being masked wherever they occur.
const minSecret = 8

// A Secret is the value of a variable that is named like one, or the password in a variable's URL.
type Secret struct{ Name, Value string }

// Secrets returns those of an environment.
func Secrets(env []string) (secrets []Secret) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if address, err := url.Parse(value); err == nil && address.User != nil {
			value, _ = address.User.Password()
		} else if !namesSecret(name) || strings.HasPrefix(value, "/") {
			continue
		}
		if len(value) >= minSecret {
			secrets = append(secrets, Secret{name, value})
		}
	}
	return secrets
}

// Masker returns a replacer that hides the secrets of an environment.
func Masker(env []string) *strings.Replacer { return MaskerOf(Secrets(env)) }

// MaskerOf returns a replacer that hides some secrets.
func MaskerOf(secrets []Secret) *strings.Replacer {
	// One secret may begin with another.
	secrets = slices.SortedStableFunc(slices.Values(secrets), func(a, b Secret) int { return cmp.Compare(len(b.Value), len(a.Value)) })
	var pairs []string
	for _, s := range secrets {
		pairs = append(pairs, s.Value, "[$"+s.Name+"]")
	}
	return strings.NewReplacer(pairs...)
}

func namesSecret(name string) bool {
	return !strings.HasPrefix(name, "GIT_CONFIG_KEY_") && slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "COOKIE"}, func(word string) bool {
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
