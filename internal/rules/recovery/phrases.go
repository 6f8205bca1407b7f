package recovery

import (
	"regexp"
	"strings"
	"sync"
)

// A phrase is a family of wordings with one cause.
type phrase struct {
	cause   cause
	weight  weight
	pattern *regexp.Regexp
}

// A weight says when a phrase counts.
type weight int

const (
	// vague wording counts where the structured fields say nothing.
	vague weight = iota
	// firm wording can also correct them.
	firm
	// firmWithReset wording is firm if the text names a reset, and else is void.
	firmWithReset
)

// matchPhrase returns the first phrase of the table that the text has.
func matchPhrase(said statement) phrase {
	for _, p := range phrases() {
		if p.weight == firmWithReset {
			if len(said.times.resets) == 0 {
				continue
			}
			p.weight = firm
		}
		if p.pattern.MatchString(said.words) {
			return p
		}
	}
	return phrase{cause: causeUnknown}
}

// Parts of patterns. Like all of them, they apply to the result of [wordsOf].
const (
	allowance   = `(limits?|quotas?|caps?|allowances?|allocation)`
	usedUp      = `(reached|hit|exceeded|exhausted|spent|depleted|used up)`
	planPeriod  = `(hourly|daily|weekly|monthly|session|(\d+|five|seven) ?(h|hr|hours?|d|days?))`
	fewWords    = `( [\w'$()]+(\.\d+)?){0,5}`
	anyName     = `( [^ .,;:·]+(\.\d+)?){0,8}`
	linkingVerb = `( (has|have|is|was|been|now))*`
	credential  = `(api key|(access|auth|authentication|oauth|refresh|bearer|security|session) token|credentials?)`
)

// phrases is ordered: an error often has the words of several causes, and the
// most telling come first.
var phrases = sync.OnceValue(func() []phrase {
	return []phrase{
		wording(causeContext, firm,
			`(prompt|input|conversation|context|messages?|request)( is| was)? too (long|large)`,
			`context[ _](length|window|size|limit)`+linkingVerb+` (exceeded|reached|full)`,
			`(exceeds?|exceeded|(larger|longer|greater) than|out of room in|reached)`+fewWords+` context[ _](length|window|size|limit)`,
			`maximum (context|prompt) length`, `context (window )?overflow`,
			`(input|prompt) token count.{0,40} exceeds`, `input tokens exceed`,
			`reduce the length of the messages`, `exceeded model token_limit`),

		// A quota by the minute is a rate limit, whatever else it is called.
		wording(causeUsageLimit, firm,
			`(quota|limit|rate_limit|tokens|requests)\b.{0,120}\bper (day|week|month)`),
		wording(causeRateLimit, firm,
			`(quota|limit|rate_limit|tokens|requests)\b.{0,120}\bper (min|minute|second)`,
			`per (minute|second)`+fewWords+` `+allowance),

		// What lifts by itself is a usage limit, even if money would lift it too.
		wording(causeUsageLimit, firmWithReset,
			allowance, `your`+anyName+` (context|tokens?|output|time)_limit`, `out of`+fewWords+` (credits?|usage|messages)`),
		wording(causeUsageLimit, firm, usedUp+fewWords+` (usage|`+planPeriod+`) `+allowance),
		wording(causeBilling, firm, `free tier.{0,60} limit: 0`),
		// Google words every quota as OpenAI words an empty account.
		wording(causeRateLimit, firm,
			`exceeded your current quota.*(error, head to|retry in|retry delay|resource exhausted)`),
		wording(causeBilling, firm,
			`(balance|credits?)`+linkingVerb+` (too low|insufficient|exhausted|depleted)`,
			`(insufficient|not enough|out of|no remaining)( account| prepaid| api)? (balance|credits?|funds)`,
			`no credits?`, `requires more credits`, `insufficient quota`, `exceeded your current quota`, `check your plan`,
			`payment`+linkingVerb+` (required|failed|overdue|declined)`, `no payment method`, `past due`, `credits error`,
			`billing (error|hard limit)`, `billing( account)?`+linkingVerb+` (disabled|not active|not enabled|closed)`,
			`(subscription|plan)`+linkingVerb+` (expired|lapsed|inactive)`, `extra usage is required`, `to use codex with your chat ?gpt plan`,
			`(requires?|needs?) (usage credits|extra usage|(an? )?(active |paid |pro |max |plus )+(plan|subscription|account))`,
			`(usage credits|extra usage)`+linkingVerb+`( are)?( not| aren't| isn't) (on|enabled)`,
			`(seat|plan|subscription)( type)? (doesn't|does not) include`, `not (included|available) (in|on|with) your( current)? (seat|plan|subscription)`,
			`org(anization)? is out of usage`, `add funds`, `(please|to) (top up|recharge)`),
		wording(causeUsageLimit, firm,
			`(`+usedUp+`|100%) (\w+ ){0,2}your`+anyName+` `+allowance,
			`(usage|plan|subscription|spend|spending|credit|opus|sonnet|`+planPeriod+`)`+fewWords+` `+allowance+`( of \S+| for( \S+){1,3})?`+linkingVerb+` `+usedUp,
			planPeriod+` (usage )?rate_limit`, `usage limit error`, `terminal quota error`, `quota exhausted`,
			`out of (extra |free |included )?usage`, `usage`+linkingVerb+` (exceeded|exhausted)`, `exhausted your capacity`),

		wording(causeAuth, firm,
			`not (logged|signed) in`, `not authenticated`, `(log ?in|sign in|signing in|authenticate) again`, `re ?authenticate`,
			`please (log ?in|sign in|set an auth method)`, `run \W?(/|\w+ (auth )?)login`, `(login|authentication|auth)( is)? required`,
			`(invalid|incorrect|missing|expired|revoked|no)( x| valid| auth)? `+credential, `missing environment variable: \w+ api key`,
			credential+linkingVerb+` (not valid|invalid|invalidated|incorrect|missing|not set|not found|expired|revoked|could not be refreshed)`,
			`token included in the request is (expired|invalid)`, `invalid grant`, `authentication error`, `unauthenticated`,
			`(organization|account|api key)`+linkingVerb+` (disabled|deactivated|suspended|banned)`, `(organization|admin|administrator) has disabled`,
			`(disabled|blocked|turned off) (by|for) (your|an|the) (org|organization|workspace|admin|administrator)`, `(organization|account) does not have access to claude`),

		wording(causeOverload, firm,
			`overloaded`, `(at|over|no) capacity`, `capacity exhausted`, `high (demand|load|traffic)`, `servers? (is |are )?busy`),
		wording(causeRateLimit, firm,
			`rate_limit`, `too many (concurrent )?(requests|tokens, please wait)`, `throttl\w+`, `limiting requests`, `slow down`,
			`resource`+linkingVerb+` exhausted`, `concurren\w+( \w+)?_limit`),
		wording(causeInvalid, vague,
			`invalid (request|argument|model|parameter|value|schema)`, `bad request`, `(unknown|unsupported) (model|parameter)`,
			`model\b.{0,80}\b(not (found|supported|exist)|doesn't exist)`, `not found error`, `permission error`, `validation exception`,
			`tool use\b.{0,40}\bwithout\b.{0,10}\btool result`, `unexpected \W?tool use id`, `tool use concurrency`,
			`no tool (output|call) found`, `thinking\b.{0,60}\bblocks?\b.{0,60}\bcannot be modified`, `function response parts`),
		wording(causeTimeout, vague,
			`timed? ?out`, `etimedout`, `deadline exceeded`, `stalled`),
		wording(causeConnection, vague,
			`(connection|stream|socket|websocket)`+linkingVerb+` (lost|dropped|reset|refused|closed|error|failed|aborted|ended|interrupted)`,
			`disconnected`, `(unable|failed) to connect`, `(cannot|could not) connect`, `network (error|failure|is unreachable)`,
			`e(conn(reset|refused|aborted)|pipe|notfound|netunreach|hostunreach|ai again)`, `socket hang up`, `broken pipe`,
			`fetch failed`, `error sending request`, `transport error`, `unexpected eof`, `premature close`, `other side closed`,
			`no such host`, `(^|error: )terminated`),
		wording(causeServer, vague,
			`server (side issue|error|had an error)`, `internal error (encountered|has occurred)`, `bad gateway`,
			`(service|temporarily|currently) unavailable`, `no healthy upstream`, `upstream (connect )?error`, `type: api error`,
			`error occurred while processing your request`),
		wording(causeAuth, vague,
			`unauthori[sz]ed`, `authentication failed`, `failed to authenticate`, `token`+linkingVerb+` (expired|revoked)`),
		wording(causeBilling, vague, `(^|error: )quota exceeded\.?$`),
		wording(causeUsageLimit, vague, `quota`+linkingVerb+` `+usedUp, `^limit reached`),
		wording(causeTransient, vague, `try again (later|shortly|in)`, `retry (after|in)`),
		// What names no cause may still name who can lift it.
		wording(causeBilling, vague, `upgrade (your (plan|subscription)|to (pro|max|plus|a paid))`, `(add|buy|purchase)( more)?( usage)? credits`),
		wording(causeAuth, vague, `(ask|contact) (your|an|the)( \w+)? (admin|administrator|owner)`),
	}
})

// wording makes a phrase of patterns, each of which matches whole words.
func wording(c cause, w weight, patterns ...string) phrase {
	return phrase{c, w, regexp.MustCompile(`\b(` + strings.Join(patterns, "|") + `)(\b|$)`)}
}

var outOfCredits = lazyRegexp(`\b(out of|requires usage) credits\b`)
