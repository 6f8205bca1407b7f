package diff

import (
	"regexp"
	"strings"
	"sync"
)

// signs are what shows, in a path or in a changed line, that an angle is needed.
type signs struct {
	securityPath, securityLine *regexp.Regexp
	contractPath, contractLine *regexp.Regexp
	// exported is a declaration that others may rely on, unless its path is private.
	exported, privatePath *regexp.Regexp
	concurrencyLine       *regexp.Regexp
	inlineTest            *regexp.Regexp
}

var knownSigns = sync.OnceValue(func() signs {
	return signs{
		securityPath: anyOf(
			`(?i:(^|[/_.-])(o?auth[nz]?|authenticat\w+|authoriz\w+|login|crypto|security|secrets?|credentials?)([/_.-]|$))`,
			`(?i:(^|[/_.-])(passwords?|permissions?|rbac|acl|iam|sandbox)([/_.-]|$))`,
			`^\.github/(workflows|actions)/`, `\.(tf|pem|key)$`,
			`(^|/)(Dockerfile|Containerfile|Jenkinsfile|CODEOWNERS|\.gitlab-ci\.yml|\.gitmodules|\.npmrc|\.env|\.mcp\.json)(\.|$)`,
			`(^|/)\.(claude|codex|gemini)/`,
		),
		securityLine: anyOf(
			`(?i:passw(or)?d|secret|credential|api_?key|private_?key|(access|auth|refresh|session)_?token|bearer)`,
			`(?i:authenticat|authoriz|is_?admin|csrf|jwt|oauth|hmac|bcrypt|(en|de)crypt|sanitiz|set-?cookie|insecure)`,
			`\b(crypto|hashlib|md5|sha1|tls|ssl|cors|chmod|setuid|sudo|unsafe|strcpy|strcat|memcpy)\b`, `verify ?= ?False`,
			`exec\.Command|\b(subprocess|child_process|ProcessBuilder|Command::new|shell_exec|execSync)\b`,
			`(^|[^.\w])(eval|exec|system|popen)\(`, `os\.(system|popen)\(`, `\| *(ba)?sh\b`,
			`[iI]nnerHTML|html_safe|mark_safe|template\.HTML|pickle\.load|yaml\.load\(|unserialize\(|ObjectInputStream`,
			`\b(SELECT .* FROM|INSERT INTO|UPDATE .* SET|DELETE FROM)\b.*(%[sv]|\{|["'] *\+)`,
			`\b(r|req|request)\.(URL\.Query|FormValue|PathValue|query|params|body|args|form|GET|POST)\b`, `\$_(GET|POST|REQUEST)`,
			`"(pre|post)install"`,
		),
		contractPath: anyOf(
			`\.(proto|graphql|gql|thrift|avsc|wsdl|xsd|d\.ts)$`, `(?i:(openapi|swagger|schema)[^/]*\.(json|ya?ml|sql|prisma)$)`,
			`(^|/)(migrations?|migrate)/`,
		),
		contractLine: anyOf(
			`\b(app|router|mux|r)\.(?i:get|post|put|patch|delete|route|handle|handlefunc)\(["']([A-Z]+ )?/`, `http\.HandleFunc\(`,
			`@(Get|Post|Put|Patch|Delete|Request)Mapping`, `\[Http(Get|Post|Put|Patch|Delete)`, `\b(ALTER|DROP) TABLE\b`,
		),
		exported: anyOf(
			`^func (\(\w* ?\*?[A-Z][^)]*\) )?[A-Z]`, `^(type|const|var) [A-Z]`, `json:"`,
			`^export `, `^module\.exports`, `^\s*(pub|public) `, `^(async )?(def|class) [A-Za-z]`,
		),
		privatePath: anyOf(`(^|/)(internal|cmd|scripts|examples)/`),
		concurrencyLine: anyOf(
			`^go (func\b|[\w.]+\()`, `\bchan\b`, `^select \{`, `\bsync\.[A-Z]`, `\berrgroup\b`,
			`(?i:mutex|semaphore|rwlock|condvar|waitgroup|threadpool|\batomic(\.|::|<|int|bool|long|ref|u))`,
			`\.(R?Lock|R?Unlock|lock|unlock)\(`, `\b(synchronized|volatile|threading|multiprocessing|pthread_\w+|flock)\b`,
			`\b(Thread[.(]|thread::|std::thread|tokio::(spawn|select)|asyncio\.(gather|create_task|Lock|Queue|wait))`,
			`\b(Promise\.(all|race|any)|new Worker\(|Task\.(Run|WhenAll)|CompletableFuture|ExecutorService|DispatchQueue|Concurrent[A-Z])`,
			`\bFOR UPDATE\b`,
		),
		inlineTest: anyOf(`^#\[(\w+::)?test\]`),
	}
})

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(strings.Join(patterns, "|"))
}
