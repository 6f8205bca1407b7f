package recovery

import "slices"

const statusNumber = `(4[0-3]\d|451|5\d\d)\b`

var (
	// A number is a status only where the words around it say so.
	quotedStatus = lazyRegexp(
		`(?i:\b(?:error|err|http(?:/[\d.]+)?|(?:http|error|response)?[ _]?(?:status|code)(?:[ _]?code)?|status (?:was|of)|rejected|failed|responded with|returned|got|received)[ :="'(\[]{1,5})` + statusNumber +
			`|[a-z]Error[ :(\[]{1,3}` + statusNumber +
			`|(?:^|[ (\[])` + statusNumber + `(?i:[ :-]{1,3}(?:bad request|unauthori[sz]ed|payment required|forbidden|not found|unprocessable|status code|errors?\b|response\b))` +
			`|^\W{0,4}` + statusNumber + `(?:\W*$|[:\])]? ?[{\[]|[:\])]? (?:- )?[A-Z])`)
	notStatusBefore = lazyRegexp(`(?i)\b(exit|exited with|line|port|pid|id|column|row)[ _:]*$`)
	notStatusAfter  = lazyRegexp(`(?i)^([-.,:/]\w|%| ?(tokens?|bytes?|[kmg]i?b|ms|s|seconds?|lines?|files?|items?|rows?|tests?|results?|characters?|chars?)\b)`)
)

// statusIn returns the first HTTP error status that plain text quotes, or 0.
func statusIn(plain string) int {
	const lookBack = 16
	for _, match := range quotedStatus().FindAllStringSubmatchIndex(plain, -1) {
		end := slices.Max(match[2:]) // Only one of the groups takes part in a match.
		before := plain[max(match[0]-lookBack, 0):match[0]]
		if !notStatusBefore().MatchString(before) && !notStatusAfter().MatchString(plain[end:]) {
			return digits(plain[end-3 : end])
		}
	}
	return 0
}
