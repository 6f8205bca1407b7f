package recovery

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// lazyRegexp compiles on first use, so that commands which read no failure do
// not pay for it.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// excerptEnd is how much is read from each end of a long text. An error starts
// a response and ends a log.
const excerptEnd = 8 << 10

var terminalCode = lazyRegexp(`(\x1b|\\+u001[bB])(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|\([A-Z])`)

// excerptOf bounds the work on a text, and drops its colours.
func excerptOf(s string) string {
	if len(s) > 2*excerptEnd {
		s = s[:excerptEnd] + " … " + s[len(s)-excerptEnd:]
	}
	return terminalCode().ReplaceAllString(strings.ToValidUTF8(s, "\ufffd"), "")
}

var jsonEscape = lazyRegexp(`\\+(u[[:xdigit:]]{4}|[nrt"/])`)

// plainText undoes what transport and layout did to a text: JSON escapes at
// any depth, typographic characters, frames and wrapped lines.
func plainText(s string) string {
	s = jsonEscape().ReplaceAllStringFunc(s, func(escape string) string {
		escape = strings.TrimLeft(escape, `\`)
		if unquoted, err := strconv.Unquote(`"\` + escape + `"`); err == nil {
			return unquoted
		}
		return escape
	})
	return oneLine(strings.Map(plainRune, s))
}

func plainRune(r rune) rune {
	switch {
	case strings.ContainsRune("‘’ʼ´′", r):
		return '\''
	case strings.ContainsRune("“”", r):
		return '"'
	case r == '−', unicode.Is(unicode.Dash, r):
		return '-'
	case unicode.Is(unicode.Cf, r):
		return -1
	case unicode.IsControl(r), r >= '─' && r <= '╿':
		return ' '
	default:
		return r
	}
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

var (
	webAddress = lazyRegexp(`https?://[^\s")]+`)
	camelHump  = lazyRegexp(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`)
	wordJoint  = lazyRegexp("[-_\"*`]")
	rateLimit  = lazyRegexp(`\brate ?limit(s|ed|ing| limit)?\b`)
	otherLimit = lazyRegexp(`\b(context|output|tokens?|size|length|file|disk|memory|time|retry|turns?|steps?|recursion|depth|concurrency|concurrent \w+) (?:limit|quota)s?\b`)
	// Tokens by the day are a plan's limit, unlike tokens in a request.
	planTokenLimit = lazyRegexp(`\b` + planPeriod + ` token limit`)
	// A limit that is denied or only near is not the cause.
	deniedLimit = lazyRegexp(`(\bno usage|\bnot|n't|\bnever|\bunrelated to|\brather than)( (a|an|the|your|yet|due|related|to|because|of|caused|by|hit|reached|exceeded|count|against|towards?))* (([\w']+ )?(usage|plan|plan's|subscription|` + planPeriod + `) )?` + allowance + `\b`)
	nearLimit   = lazyRegexp(`\b(approaching|nearing|close to|about to|almost|nearly|\d\d?% of)` + fewWords + ` ` + allowance + `\b`)
)

const denialMark = "no_limit"

// wordsOf turns plain text into lower-case words, so that "usage_limit_reached"
// and "UsageLimitReached" read as prose. An underscore then joins the name of
// each limit that is not a plan's, as in "rate_limit", to hide it from patterns
// that look for the word "limit".
func wordsOf(plain string) string {
	s := webAddress().ReplaceAllString(plain, "")
	s = camelHump().ReplaceAllString(strings.ReplaceAll(s, "OAuth", "oauth"), "$1$3 $2$4")
	s = strings.ToLower(oneLine(wordJoint().ReplaceAllString(s, " ")))
	s = strings.ReplaceAll(s, " :", ":")
	s = rateLimit().ReplaceAllString(s, "rate_limit")
	s = planTokenLimit().ReplaceAllString(s, "$1 limit")
	s = otherLimit().ReplaceAllString(s, "${1}_limit")
	s = deniedLimit().ReplaceAllString(s, " "+denialMark)
	return nearLimit().ReplaceAllString(s, "near_limit")
}

func deniesUsageLimit(words string) bool { return strings.Contains(words, denialMark) }
