package task_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAPullRequestSurvivesRedCICommentsAndAConflictAndIsMerged(t *testing.T) {
	onEachForge(t, func(m *member) {
		m.forge.Grant(forgetest.Person, forgetest.Admin)
		m.forge.Protect("main", forgetest.Protection{Checks: []string{"ci"}, Approvals: 1})
		m.forge.Network().Inject(forgetest.EveryOtherWrite(forgetest.LostReply))
		task := m.opened("a", "echo two > shared.txt # for @colleague, fixes #7", landing(drover.LandPullMerge))
		pull, number := m.pullOf(task), task.Pull.Number
		assert.Equal(m, []string{"Do a", "drover/a", "main", string(task.Head)}, []string{pull.Title, pull.Branch, pull.Base, pull.Head})
		assert.Contains(m, pull.Body, "## Summary\n\n> Do a", "`@colleague`", "`#7`", "`shared.txt`", "At commit "+pull.Head, "It passed `! grep", "- [ ] Tell `@everyone`")

		m.ci(task.Head, drover.ChecksFailed, "add a fix")
		task = m.pushed(task)
		assert.Contains(m, m.pullOf(task).Body, "At commit "+string(task.Head))

		m.Stop()
		m.forge.Comment(forgetest.Stranger, number, "Words of a stranger")
		m.forge.CommentOnLine(forgetest.Reader, number, "fix.txt", 1, "Words of a reader")
		m.forge.CommentOnLine(forgetest.Colleague, number, "shared.txt", 1, "Why two?")
		m.forge.Comment(forgetest.Person, number, "Is it documented?")
		m.forge.Comment(forgetest.Bot, number, "A bot's note")
		m.Start()
		m.until("a", "the answers", func(drover.Task) bool {
			return len(m.forge.Comments(number)) == 5 && len(m.forge.Threads(number)[1].Posts) == 2
		})
		assert.Contains(m, m.forge.Threads(number)[1].Posts[1].Body, "Answer 3 for `@colleague`.")
		assert.Contains(m, m.prompts(), "Why two?", "Is it documented?", "A bot's note")
		assert.Lacks(m, m.prompts(), "Words of a")

		rival := forgetest.Push(m, m.forge, forgetest.Colleague, "rival", "shared.txt", "three\n")
		m.ci(drover.OptionalText(rival), drover.ChecksPassed, "")
		other := m.forge.Propose(forgetest.Colleague, forgetest.Proposal{Title: "Rival", Branch: "rival"})
		m.forge.Review(forgetest.Person, other, forgetest.Approve, "")
		m.forge.Merge(other)
		task = m.pushed(task)

		m.ci(task.Head, drover.ChecksPassed, "")
		m.until("a", "the block", func(task drover.Task) bool { return task.Pull.Block == drover.BlockReviewRequired })
		m.forge.Review(forgetest.Colleague, number, forgetest.Approve, "")
		landed := m.reaches("a", drover.TaskLanded)
		assert.Equal(m, []string{string(task.Head), landed.Landed}, []string{m.pullOf(task).Head, m.pullOf(task).MergeCommit})
		assert.Equal(m, "two\nthree\n", forgetest.Fetch(m, m.forge, "main").Read("shared.txt"))
		assert.Equal(m, []int{2, 3, 5}, []int{len(m.forge.Pulls()), len(m.repairs("a")), len(m.forge.Comments(number))})
		assert.Equal(m, "main", m.branches())
		_, err := m.Client.UndoTask(m.Context(), "a", drover.TaskUndoRequest{})
		m.Refuses(err, "revert it there")
	})
}

func TestAFollowerIsStackedAndMovedWhenItsPredecessorIsMerged(t *testing.T) {
	onEachForge(t, func(m *member) {
		m.forge.DeleteMergedBranches()
		first := m.opened("a", "echo two > shared.txt")
		second := m.opened("b", "echo three > shared.txt; touch b.txt", after("a"), landing(drover.LandPullMerge))
		assert.Equal(m, "drover/a", m.pullOf(second).Base)
		m.ci(second.Head, drover.ChecksPassed, "")
		m.until("b", "the wait", func(task drover.Task) bool { return strings.Contains(task.Detail, "stacked on drover/a") })

		m.forge.Merge(first.Pull.Number)
		second = m.pushed(second)
		assert.Equal(m, []any{"main", 2, 0}, []any{m.pullOf(second).Base, second.Files, len(m.repairs("b"))})
		m.ci(second.Head, drover.ChecksPassed, "")
		m.reaches("a", drover.TaskLanded)
		m.reaches("b", drover.TaskLanded)
		assert.Equal(m, "three\n", forgetest.Fetch(m, m.forge, "main").Read("shared.txt"))
	})
}

func TestWithoutWriteAccessItGoesThroughAFork(t *testing.T) {
	onEachForge(t, func(m *member) {
		m.forge.Grant(forgetest.Person, forgetest.Read)
		m.ready("a", "touch a.txt")
		assert.Must(m.Client.Propose(m.Context(), drover.ProposeRequest{Ready: true, Draft: true}))
		task := m.await("a", drover.TaskOpen)
		assert.Equal(m, []any{forgetest.Person, true}, []any{m.pullOf(task).Fork, m.pullOf(task).Draft})
		m.forge.Review(forgetest.Colleague, task.Pull.Number, forgetest.RequestChanges, "Please add a fix")
		task = m.pushed(task)
		assert.Equal(m, string(task.Head), m.pullOf(task).Head)

		m.forge.Close(task.Pull.Number)
		assert.Contains(m, m.reaches("a", drover.TaskClosed).Detail, "closed without a merge")
		assert.Equal(m, []any{"main", false}, []any{m.branches(), m.Exists(m.worktreeOf("a"))})
	})
}

func TestWhatOthersPushIsKeptAndChecked(t *testing.T) {
	m := onOneForge(t)
	task := m.opened("a", "touch a.txt")
	theirs := forgetest.Push(m, m.forge, forgetest.Colleague, "drover/a", "theirs.txt", "theirs\n")
	task = m.pushed(task)
	assert.Equal(m, []any{theirs, theirs, 2}, []any{string(task.Head), string(task.Checked), task.Files})

	// Both sides go on at once, and in the same file.
	m.send("a", "until test -e "+m.stage+"/go; do sleep 0.02; done; echo ours > theirs.txt")
	forgetest.Push(m, m.forge, forgetest.Colleague, "drover/a", "theirs.txt", "theirs again\n")
	m.Write(m.stage+"/go", "")
	task = m.pushed(task)
	assert.Equal(m, []any{"ours\ntheirs again\n", 2}, []any{forgetest.Fetch(m, m.forge, "drover/a").Read("theirs.txt"), task.Files})

	// They take a commit out by force, and merge the base branch.
	forgetest.Push(m, m.forge, forgetest.Colleague, "main", "main.txt", "")
	clone := forgetest.Fetch(m, m.forge, "drover/a")
	clone.Run("reset", "--quiet", "--hard", theirs+"~")
	clone.Run("pull", "--quiet", "--no-rebase", "--no-edit", m.forge.GitURL(forgetest.Colleague, ""), "main")
	clone.Run("push", "--quiet", "--force", m.forge.GitURL(forgetest.Colleague, ""), "HEAD:drover/a")
	task = m.pushed(task)
	assert.Equal(m, []any{clone.Head(), 1}, []any{string(task.Head), task.Files})

	// An amend here forces nothing there.
	m.send("a", "echo more > a.txt && git commit -qa --amend -m Amended")
	task = m.pushed(task)
	now := forgetest.Fetch(m, m.forge, "drover/a")
	now.Run("merge-base", "--is-ancestor", clone.Head(), "HEAD")
	assert.Equal(m, []any{"more\n", 1}, []any{now.Read("a.txt"), task.Files})

	forgetest.Push(m, m.forge, forgetest.Colleague, "drover/a", "a.txt", "broken\n")
	m.reaches("a", drover.TaskRed)
}

func TestAFailureGoesBackOnceAndNotIfTheBaseHasItToo(t *testing.T) {
	m := onOneForge(t)
	m.ci(drover.OptionalText(m.repo.Head()), drover.ChecksFailed, "")
	task := m.opened("a", "touch a.txt", landing(drover.LandPullMerge))
	m.ci(task.Head, drover.ChecksFailed, "flaky")
	m.until("a", "the excuse", func(task drover.Task) bool { return strings.Contains(task.Detail, "main has not passed that either") })

	m.ci(drover.OptionalText(forgetest.Push(m, m.forge, forgetest.Colleague, "main", "mended.txt", "")), drover.ChecksPassed, "")
	task = m.pushed(task)
	assert.Equal(m, 0, len(m.repairs("a")))

	m.ci(task.Head, drover.ChecksFailed, "flaky")
	assert.Contains(m, m.reaches("a", drover.TaskRed).Detail, "still fails the check ci")
	m.ci(task.Head, drover.ChecksPassed, "")
	m.reaches("a", drover.TaskLanded)
	assert.Equal(m, 1, len(m.repairs("a")))
}

func TestThePersonsOwnCommitsAndAnotherBranchOfTheSameNameAreLeftAlone(t *testing.T) {
	m := onOneForge(t)
	other := forgetest.Push(m, m.forge, forgetest.Colleague, "drover/a", "other.txt", "")
	m.repo.CommitFile("private.txt", "")
	m.send("a", "touch a.txt", landing(drover.LandPull))
	task := m.await("a", drover.TaskReady)
	assert.Equal(m, true, task.Declined)
	assert.Contains(m, task.Detail, "1 commit that the forge's main lacks")

	m.repo.Run("push", "--quiet", m.forge.GitURL(forgetest.Person, ""), "main")
	task = m.reaches("a", drover.TaskOpen)
	assert.Equal(m, "a.txt private.txt shared.txt", m.filesOn(m.pullOf(task).Branch))
	assert.Equal(m, other, forgetest.Fetch(m, m.forge, "drover/a").Head())
	_, err := m.Client.Land(m.Context(), drover.LandRequest{Tasks: []string{"a"}})
	m.Refuses(err, "lands through a pull request")
}

func TestAMergeByOthersStopsARepairAndKeepsItsCommits(t *testing.T) {
	m := onOneForge(t)
	task := m.opened("a", "touch a.txt")
	m.forge.Comment(forgetest.Colleague, task.Pull.Number, "Please work late")
	m.until("a", "the repair", func(drover.Task) bool { return m.Exists(m.stage + "/late") })
	m.forge.Merge(task.Pull.Number)
	assert.Contains(m, m.reaches("a", drover.TaskLanded).Detail, "drover/a")
	assert.Equal(m, "late.txt", m.repo.Run("ls-tree", "--name-only", "drover/a", "late.txt"))
}

func TestNeitherTheAgentNorTheForgeSeesASecret(t *testing.T) {
	t.Parallel()
	forgetest.InTurn(t, func(t *testing.T, kind forgetest.Kind) {
		m := newMember(t, kind)
		token := m.forge.Setup().Token
		m.Send(drover.Request{Session: "a", Land: drover.LandPull, Sandbox: drover.SandboxNone, Prompt: "Use " + token + "\n!run touch a.txt; env > " + m.stage + "/env\n!say It is " + token + "."})
		pull := m.pullOf(m.await("a", drover.TaskOpen))
		assert.Lacks(m, pull.Title+pull.Body+m.Read(m.stage+"/env")+forgetest.Fetch(m, m.forge, pull.Branch).Run("log"), token)
	})
}

func TestATaskThatCouldGetNoPullRequestIsRefusedAtOnce(t *testing.T) {
	p := newPerson(t, "")
	p.repo.Run("remote", "add", "origin", "https://git.example.invalid/team/app.git")
	_, err := p.Client.Send(p.Context(), drover.Request{Prompt: "Work", Land: drover.LandPull})
	p.Refuses(err, "git.example.invalid", "[forges.")
}

func TestATaskInAHostsCloneGetsItsPullRequest(t *testing.T) {
	m := onOneForge(t)
	m.send("cloned", "echo one > one.txt", landing(drover.LandPull), func(request *drover.Request) { request.Repo = m.forge.Setup().CloneURL })
	task := m.await("cloned", drover.TaskOpen)
	assert.Equal(t, []any{"main", true}, []any{task.Onto, task.Pull != nil})
}
