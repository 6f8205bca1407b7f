package starter

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"
)

const layout = `# How drover works in this repository. It is read from the commit that a task starts from, so commit it.
# Flags and front matter outrank it. It can tighten a person's own policy and budget, and never loosen them.

[task]
# Every new session gets a branch and a checkout of its own.
worktree = true
# The command that a task must pass, and that runs again on the commit that would land.
%s
# Agents review each task, and have what they find fixed, before it is ready.
review = true
# "manual" waits for you to land a task, and "merge" lands it as soon as it is ready.
land = "manual"

[worktree]
# The command that runs once in each new checkout, in the sandbox. $DROVER_REPO is your own checkout.
%s

# The limits for all of one task's messages, reviews and repairs.
[budget.task]
max_time = "3h"
max_tools = 2000
# A limit in dollars needs an agent that reports its cost, as Claude Code does. Work for any other is then refused.
# max_cost = 20
`

// File returns the text of the project's settings file.
func (p Project) File() string {
	return fmt.Sprintf(layout, setting("verify", p.Verify, "make test"), setting("setup", p.Setup, "make deps"))
}

// setting is a line with the value, or else a comment with the example.
func setting(key, value, example string) string {
	if value == "" {
		return "# " + setting(key, example, "")
	}
	line, _ := toml.Marshal(map[string]string{key: value}) // A string always has a form.
	return string(line[:len(line)-1])
}
