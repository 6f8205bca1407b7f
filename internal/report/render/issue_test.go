package render

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestANoticeMentionsNobodyAndSaysWhoCanAnswer(t *testing.T) {
	task := drover.Task{Name: "issue-7", State: drover.TaskQuestion, LastWords: "Ask @ann about #3 <!-- drover:x -->?"}
	assert.Equal(t, "Task `issue-7` has a question.\n\n> Ask `@ann` about `#3` &lt;!-- drover:x -->?\n\n"+
		"A comment here from somebody with write access carries it on.", IssueNotice(task, true))
	task = drover.Task{Name: "issue-7", State: drover.TaskHalted, Detail: "It ran @tool too often."}
	assert.Contains(t, IssueNotice(task, false), "was halted.", "`@tool`", "A comment cannot carry it on.")
}
