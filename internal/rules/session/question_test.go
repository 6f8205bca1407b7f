package session_test

import (
	"testing"

	"github.com/drover-sh/drover/internal/rules/session"
)

// A model wrote and labelled these answers.
func TestAsksPerson(t *testing.T) {
	questions := []string{
		"Should I keep a shim (A) or remove it (B)?",
		"I renamed the package.\r\n\r\n**Should I keep a shim for the old name?**\r\n",
		"*Which database should this target?*",
		"_Is the old format still in use?_ 🤔",
		"There are two ways. Which do you prefer?\n\n1. Keep a shim. Old callers go on working.\n2. Remove it.\n",
		"How should I handle old callers?\n\n- **A:** keep a shim\n  It is deprecated at once.\n- **B:** remove it\n\nI recommend A.",
		"Which one?\n\n**Option A** keeps the shim.\n\n**Option B** removes it.",
		"Which one?\n\n(a) keep it\n(b) drop it",
		"Which port should it use?\n\n| port | used by |\n| --- | --- |\n| 80 | nginx |",
		"I found two configs. Please confirm which one you want.",
		"Both would work. Let me know which you prefer and I'll implement it.",
		"Before I go on:\n\n1. Is `v1` still served?\n2. May the schema change?",
		"古い API を残しますか？",
		"需要保留旧接口吗？\n\nA. 保留\nB. 删除",
		"Would you like me to keep the shim or remove it?",
		"Can you give me the staging URL? I can't find it in the repository.",
		"Should the limit be per user? (I assumed so.)",
		"The migration drops a column. Shall I proceed?",
		"I need your decision on the schema before I can continue.",
		"```go\nfunc f() {}\n```\n\nIs this the function that you meant, e.g. the one in `main.go`?",
		"## Which should I use?\n\n- Postgres\n- SQLite",
		"Keep it or drop it? Let me know if anything is unclear.",
	}
	offers := []string{
		"Added the flag. Want me to add tests too?",
		"Done.\n\nWould you like me to open a pull request?",
		"The parser is fixed. Should I also update the docs?",
		"Here is the plan. Let me know if you'd like me to go ahead.",
		"I can rename the others if you want.",
		"Fixed the typo. Does that look right?",
	}
	statements := []string{
		"", "Done.", "?",
		"Fixed it. Anything else?",
		"All tests pass. Let me know if you have any questions.",
		"Is there anything else you'd like me to change?",
		"Implemented. Let me know what you think!",
		"Why did it fail? The cache was stale. It is now cleared on start.",
		"Why did it fail? The cache was stale.\n\nI cleared it.",
		"## What changed?\n\n- The parser\n- Its tests",
		"The query is now:\n\n```sql\nSELECT * FROM t WHERE id = ?\n```",
		"````md\n```\nReady?\n```\nSure?\n````",
		"The prompt is:\n\n    Continue?",
		"The pattern is now `colou?`",
		`The dialog now asks "Are you sure?"`,
		"The dialog now says “Please confirm your address.”",
		"The issue said:\n\n> Can we drop the shim?",
		"> Can we drop the shim?\n\nYes, and I did.",
		"See https://example.com/search?q=a",
		"Checks:\n\n- Does it build? Yes.\n- Do the tests pass? Yes.",
	}
	for _, group := range []struct {
		answers            []string
		changed, unchanged bool
	}{{questions, true, true}, {offers, false, true}, {statements, false, false}} {
		for _, answer := range group.answers {
			changed, unchanged := session.AsksPerson(answer, true), session.AsksPerson(answer, false)
			if changed != group.changed || unchanged != group.unchanged {
				t.Errorf("%q asks: %t after a change, %t without one", answer, changed, unchanged)
			}
		}
	}
}
