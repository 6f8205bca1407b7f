package cli

import (
	"context"
	"strings"

	"github.com/drover-sh/drover"
)

// shopTerms gives main a script, a test of it, and the check that tasks must pass.
const shopTerms = `git checkout -q main && mkdir -p cart
echo 'echo $(($1))' > cart/total.sh
echo 'test "$(sh cart/total.sh 1000)" -ge 1000' > test.sh
printf '[task]\nverify = "sh test.sh"\n' > .drover.toml
git add . && git commit -q -m 'Add the total and its test'`

// backlog has two tasks that change the same line.
var backlog = []struct{ name, prompt string }{
	{"vat", "Add VAT to the total"},
	{"shipping", "Charge for shipping"},
	{"readme", "Write a README"},
}

func (t *tour) aBacklogLands(ctx context.Context) error {
	var sends []string
	for _, task := range backlog {
		sends = append(sends, "drover send --worktree -s "+task.name+` "`+task.prompt+`"`)
	}
	t.typed("%s", strings.Join(sends, "\n$ "))
	if !t.hasGit() {
		return nil
	}
	if _, err := t.shell(ctx, shopTerms); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{t.sendBacklog, t.listTasks, t.landTasks} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	const proof = "git log --oneline && cat cart/total.sh && sh test.sh && echo green"
	t.typed(proof)
	output, err := t.shell(ctx, proof)
	t.stage.text(output)
	return err
}

// sendBacklog returns once all the tasks are done.
func (t *tour) sendBacklog(ctx context.Context) error {
	for _, task := range backlog {
		request := drover.Request{Session: task.name, Agent: "scripted", Prompt: task.prompt, Worktree: true, Caller: t.caller()}
		if _, err := t.client.Send(ctx, request); err != nil {
			return err
		}
	}
	t.stage.note("Each works on a branch of its own, and must pass the check in .drover.toml.")
	for _, task := range backlog {
		if _, err := t.client.WaitForTask(ctx, task.name); err != nil {
			return err
		}
	}
	return nil
}

func (t *tour) listTasks(ctx context.Context) error {
	t.typed("drover tasks")
	tasks, err := t.client.Tasks(ctx, false)
	if err == nil {
		printTasks(t.stage.stream, tasks)
	}
	return err
}

func (t *tour) landTasks(ctx context.Context) error {
	t.typed("drover land --ready")
	tasks, err := t.client.Land(ctx, drover.LandRequest{Ready: true, Caller: t.caller()})
	if err != nil {
		return err
	}
	landed := 0
	_, err = awaitTasks(ctx, t.client, tasks, t.stage, func(task drover.Task) {
		if printLanding(t.stage.stream, task); task.State == drover.TaskLanded {
			landed++
		}
	})
	t.strayed = t.strayed || landed < len(backlog)
	return err
}
