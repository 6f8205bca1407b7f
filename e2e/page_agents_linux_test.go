package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestEachAgentsCallsAreDecidedOnThePage(t *testing.T) {
	t.Parallel()
	const last, reason = "the \"last\" line <of all>\u202e", "Not that file"
	content := strings.Repeat("a line of the file, and then another\n", 700) + last + "\n"
	for _, cli := range clisInTurn(t.Name()) {
		t.Run(cli.name, func(t *testing.T) {
			var u *user
			u, model := cli.newUser(t, func(r modelapi.Request) modelapi.Reply {
				switch results := len(r.ToolResults()); {
				case r.Count("Write the file") == 0, u.exists("big.txt") && r.Count("Now the other") == 0:
					return modelapi.Text("Done.")
				case !u.exists("big.txt") && cli.name == "codex":
					return cli.writes(u.path("big.txt"), strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")+"\n")
				case !u.exists("big.txt"):
					return cli.writes(u.path("big.txt"), content)
				case r.AfterTool() && results > 1:
					return modelapi.Text("Very well.")
				}
				return modelapi.Shell("touch other.txt")
			})
			u.program = plainBinary()
			b, _ := u.browse()
			u.exits(0, "send", "-s", "s", "--id", "first", "--policy", "ask", "Write the file")
			b.Await(".asked .added", `+the "last" line <of all>U+202E`)
			assert.Contains(u, u.exits(0, "approve").stdout.String(), `| +the "last" line <of all>⟦U+202E⟧`)
			if cli.name == "claude" {
				assert.Contains(u, b.Text(".asked"), fmt.Sprintf("content, %d bytes:", len(content)))
				u.killDaemon()
				b.Until(`!document.getElementById("offline").hidden`)
				u.exits(0, "status")
				b.Until(`document.getElementById("offline").hidden`)
			}
			assert.Equal(u, false, u.exists("big.txt"))
			b.Press("#needs", "Approve")
			u.exits(0, "wait", "first")
			assert.Equal(u, content, u.read("big.txt"))

			u.exits(0, "send", "-s", "s", "--id", "second", "Now the other")
			b.Await(".asked", "touch other.txt")
			hears := cli.name != "gemini"
			if assert.Equal(u, hears, len(b.Texts(".answer input")) > 0); hears {
				b.Type(".answer input", reason)
			}
			b.Press("#needs", "Deny")
			b.Await("#toast", "The call “touch other.txt” of s was denied.")
			assert.Equal(u, []any{1, false}, []any{u.message(0, "wait", "second").Denied, u.exists("other.txt")})
			requests := model.Requests()
			assert.Equal(u, hears, strings.Contains(requests[len(requests)-1].Body, reason))
		})
	}
}

func TestAQuestionIsAnsweredAndNotApprovedOnThePage(t *testing.T) {
	u, model := realCLIs()[0].newUser(t, modelapi.Sequence(modelapi.Question("Which store?", "SQLite", "PostgreSQL"), modelapi.Text("Done.")))
	u.program = plainBinary()
	b, _ := u.browse()
	u.exits(0, "send", "-s", "s", "--id", "m", "Choose a store")
	b.Await("#needs", "left to the agent in ")
	assert.Lacks(u, b.Text("#needs")+u.exits(0, "approve").stdout.String(), "denied")
	b.Type(".answer input", "MariaDB")
	b.Press("#needs", "Answer")
	b.Await("#toast", "The question of s was answered.")
	assert.Contains(u, model.Await(2).ToolResults()[0].Text, "MariaDB")
}
