package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// probes are the tests of a [form] that words and flags cannot express.
var probes = map[string]func(*invocation) bool{
	"<listed>": func(in *invocation) bool { return slices.ContainsFunc(in.Args, shell.IsListed) },
	"<others>": killsOthers,
	"<wipe>":   func(in *invocation) bool { return wipes(in.Stdin) || slices.ContainsFunc(in.Args[1:], wipes) },
}

// killsOthers reports whether kill signals what a search found, a name, or every process.
func killsOthers(in *invocation) bool {
	signal, targets := "", in.Args[1:]
	switch {
	case len(targets) > 2 && shell.Among(targets[0], "-s -n --signal"):
		signal, targets = targets[1], targets[2:]
	case len(targets) > 1 && shell.IsFlag(targets[0]):
		signal, targets = targets[0][1:], targets[1:]
	}
	return !shell.Among(signal, "0 l L -list") && slices.ContainsFunc(targets, func(target string) bool {
		return shell.IsListed(target) || shell.Among(target, "-1 1") || strings.IndexFunc(target, unicode.IsLetter) == 0
	})
}

var statements = sync.OnceValue(func() (p struct{ flag, inert, wipe *regexp.Regexp }) {
	const (
		sql = `drop\s+(?:database|schema|table|keyspace|owned)\s|truncate\s+[^\s(]|` +
			`delete\s+from\s+[^\s;]+\s*(?:where\s+(?:true|1\s*=\s*1)\s*)?(?:;|\z)`
		redis = `flush(?:all|db)\b`
		mongo = `\.(?:dropDatabase|drop)\s*\(|\.(?:deleteMany|remove)\s*\(\s*(?:\{\s*\})?\s*\)`
	)
	p.flag = regexp.MustCompile(`^(?:--[\w-]+=|-[ceQq])`)
	p.inert = regexp.MustCompile(`'[^']*'|--\s.*|(?s:/\*.*?\*/)`)
	p.wipe = regexp.MustCompile(`(?im)(?:^|;)\s*(?:` + sql + `|` + redis + `)|` + mongo)
	return p
})

// wipes reports whether a database's client would drop or empty something, given
// this text. What is in a string or a comment does not count.
func wipes(text string) bool {
	p := statements()
	return p.wipe.MatchString(p.inert.ReplaceAllString(p.flag.ReplaceAllString(text, ""), " "))
}
