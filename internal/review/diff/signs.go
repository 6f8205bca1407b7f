package diff

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// signs are what shows, in a path or in changed code, that an angle is needed.
type signs struct {
	securityPath, contractPath *regexp.Regexp
	// exported is a declaration that others may rely on, unless its path is private.
	exported, privatePath *regexp.Regexp
	builtQuery            *regexp.Regexp

	// These are in lower case, for excerpt.mentions. One large pattern would be far slower.
	security, contract, concurrency, inlineTest []string
}

var knownSigns = sync.OnceValue(func() signs {
	return signs{
		securityPath: anyOf(
			`(?i:(^|[/_.-])(o?auth[nz]?|authenticat\w+|authoriz\w+|login|crypto|security|secrets?|credentials?)([/_.-]|$))`,
			`(?i:(^|[/_.-])(passwords?|permissions?|rbac|acl|iam|sandbox)([/_.-]|$))`,
			`^\.github/(workflows|actions)/`, `\.(tf|pem|key)$`, `(^|/)\.(claude|codex|gemini)/`,
			`(^|/)(Dockerfile|Containerfile|Jenkinsfile|CODEOWNERS|\.gitlab-ci\.yml|\.gitmodules|\.npmrc|\.env|\.mcp\.json)(\.|$)`,
		),
		contractPath: anyOf(
			`\.(proto|graphql|gql|thrift|avsc|wsdl|xsd|d\.ts)$`, `(^|/)(migrations?|migrate)/`,
			`(?i:(openapi|swagger|schema)[^/]*\.(json|ya?ml|sql|prisma)$)`,
		),
		exported: anyOf(
			`^(func (\(\w* ?\*?[A-Z][^)]*\) )?[A-Z]|(type|const|var) [A-Z]|\s+[A-Z].*json:"` +
				`|export |module\.exports|\s*(pub|public) |(async )?(def|class) [A-Za-z])`,
		),
		privatePath: anyOf(`(^|/)(internal|cmd|scripts|examples)/`),
		builtQuery:  anyOf(`WHERE .*(%[sv]|\{|["'] *\+)`),

		security: []string{
			"password", "passwd", "secret", "credential", "apikey", "api_key", "privatekey", "private_key", "bearer",
			"accesstoken", "access_token", "authtoken", "auth_token", "refreshtoken", "refresh_token", "cookie",
			"authenticat", "authoriz", "unauthoriz", "isadmin", "is_admin", "csrf", "cors", "jwt", "oauth",
			"crypto", "encrypt", "decrypt", "bcrypt", "hmac", "hashlib", "md5", "sha1", "tls", "ssl", "insecure", "verify=false",
			"chmod", "setuid", "sudo ", "unsafe", "strcpy(", "strcat(", "memcpy(",
			"exec.command", "subprocess", "child_process", "processbuilder", "command::new", "shell_exec(", "execsync(",
			"\nexec(", "\nsystem(", "os.system(", "popen(", "eval(", "| sh\n", "| bash", `"preinstall"`, `"postinstall"`,
			"sanitiz", "innerhtml", "html_safe", "mark_safe", "template.html",
			"pickle.load", "yaml.load(", "unserialize(", "objectinputstream",
			"url.query(", "formvalue(", "pathvalue(", "req.query", "req.params", "req.body", "request.args", "request.form",
			"request.get[", "request.post[", "$_get", "$_post", "$_request",
		},
		contract: []string{
			`.get("/`, `.post("/`, `.put("/`, `.patch("/`, `.delete("/`, `.route("/`,
			`.get('/`, `.post('/`, `.put('/`, `.patch('/`, `.delete('/`, `.route('/`,
			".handlefunc(", "mapping(\"/", "[httpget", "[httppost", "[httpput", "[httpdelete", "alter table", "drop table",
		},
		concurrency: []string{
			"chan ", "\nselect {", "errgroup", "waitgroup", "sync.once", "sync.map", "sync.cond", "sync.pool",
			"mutex", "semaphore", "rwlock", "condvar", "atomic.", "atomic::", "atomic<", "atomicint", "atomicbool", "atomicu",
			"atomiclong", "atomicref", ".lock(", ".rlock(", "unlock(", "flock(", "synchronized", "volatile ", "for update",
			"thread(", "thread.", "thread::", "std::thread", "threading", "threadpool", "pthread_", "multiprocessing",
			"tokio::spawn", "tokio::select", "asyncio.gather", "asyncio.lock", "asyncio.queue", "create_task(",
			"promise.all", "promise.race", "new worker(", "task.run(", "task.whenall(",
			"completablefuture", "executorservice", "dispatchqueue", "concurrent",
		},
		inlineTest: []string{"#[test]", "::test]"},
	}
})

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(strings.Join(patterns, "|"))
}

// An excerpt is the changed code of one file, without indents. Each line has a newline on both sides.
type excerpt struct{ text, lower string }

func newExcerpt(lines []string) excerpt {
	text := "\n" + strings.Join(lines, "\n") + "\n"
	lower := []byte(text) // Only ASCII is lowered, so that places stay the same.
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return excerpt{text, string(lower)}
}

// mentions reports whether a phrase starts where a word does, also inside a name such as oldPassword.
func (e excerpt) mentions(phrases []string) bool {
	isLower := func(c byte) bool { return 'a' <= c && c <= 'z' }
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		for at := 0; ; at++ {
			i := strings.Index(e.lower[at:], phrase)
			if i < 0 {
				return false
			}
			if at += i; !isLower(e.text[at]) || !isLower(e.lower[at-1]) {
				return true
			}
		}
	})
}
