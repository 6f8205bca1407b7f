package answer

import (
	"embed"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
)

//go:embed schemas
var schemas embed.FS

// Schema returns the JSON Schema of a role's answer, for an agent's structured
// output. It keeps to OpenAI's strict mode. An unknown role has none.
func Schema(role drover.Role) json.RawMessage {
	schema, _ := schemas.ReadFile("schemas/" + string(role) + ".json")
	return schema
}

// Format shows a role's answer to a model. It is not valid JSON, so that an echo of
// it is never an answer.
func Format(role drover.Role) string {
	switch role {
	case drover.RoleJudge:
		return `{"dispositions": [
  {"index": NUMBER, "disposition": "act" | "defer" | "reject", "rationale": TEXT, "criterion": TEXT | null,
   "followUpDraft": {"title": TEXT, "body": TEXT} | null, "duplicateOf": NUMBER | null}
]}`
	case drover.RoleFixer:
		return `{"dispositions": [
  {"threadId": TEXT, "disposition": "tackled" | "deferred" | "rejected", "fixingCommitSha": TEXT | null,
   "validation": TEXT | null}
]}`
	default:
		return `{"verdict": "clean" | "findings_present", "findings": [
  {"severity": "high" | "question" | "medium" | "low" | "nit", "summary": TEXT, "file": TEXT | null,
   "line": NUMBER | null, "recommendation": TEXT | null}
]}`
	}
}

// withoutEcho drops each copy of a format, however it is spaced. Only an exact one
// is sure to say nothing; any other counts as a broken answer.
func withoutEcho(reply string) string { return echo().ReplaceAllLiteralString(reply, "…") }

var echo = sync.OnceValue(func() *regexp.Regexp {
	var formats []string
	for _, role := range []drover.Role{drover.RoleReviewer, drover.RoleJudge, drover.RoleFixer} {
		var characters []string
		for _, r := range strings.Join(strings.Fields(Format(role)), "") {
			characters = append(characters, regexp.QuoteMeta(string(r)))
		}
		formats = append(formats, strings.Join(characters, `\s*`))
	}
	return regexp.MustCompile(strings.Join(formats, "|"))
})
