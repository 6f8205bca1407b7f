package git_test

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
)

// afterATurn has first.txt on the branch.
func afterATurn(t *testing.T) *pair {
	t.Helper()
	p := newPair(t)
	p.sandbox = confine.New(p.sandbox.Home(), config.Default(), sandbox.Cheapest())
	p.agent.Write("first.txt", "1\n2\n3\n4\n5\n")
	p.endTurn()
	return p
}

// visit has the person work on the branch, and leave it.
func (p *pair) visit(work func()) {
	p.person.Run("switch", "--quiet", own)
	work()
	p.person.Run("switch", "--quiet", "main")
}

func (p *pair) branches() []string {
	return strings.Fields(p.person.Run("for-each-ref", "--format=%(refname:short)", "refs/heads"))
}

func TestBothSidesEndWithTheSameBranch(t *testing.T) {
	t.Parallel()
	person := map[string]struct {
		act   func(p *pair)
		files string
	}{
		"does nothing": {func(*pair) {}, "first.txt"},
		"commits":      {func(p *pair) { p.visit(func() { p.person.CommitFile("person.txt", "") }) }, "first.txt person.txt"},
		"amends": {func(p *pair) {
			p.visit(func() {
				p.person.Run("mv", "first.txt", "person.txt")
				p.person.Run("commit", "--quiet", "--amend", "--no-edit")
			})
		}, "person.txt"},
		"resets":  {func(p *pair) { p.person.Run("branch", "--force", own, "main") }, ""},
		"deletes": {func(p *pair) { p.person.Run("branch", "-D", own) }, "first.txt"},
	}
	agent := map[string]func(p *pair){
		"does nothing": nil,
		"commits":      func(p *pair) { p.agent.CommitFile("agent.txt", "agent\n") },
		"amends": func(p *pair) {
			p.agent.Write("agent.txt", "agent\n")
			p.agent.Run("add", ".")
			p.agent.Run("commit", "--quiet", "--amend", "--no-edit")
		},
	}
	for personDoes, tc := range person {
		for agentDoes, act := range agent {
			t.Run("the person "+personDoes+" and the agent "+agentDoes, func(t *testing.T) {
				p, want := afterATurn(t), "a.txt "+tc.files
				tc.act(p)
				theirs, _ := p.person.Try("rev-parse", own)
				if act != nil {
					act(p)
					want = "a.txt agent.txt " + tc.files
				}
				synced := p.endTurn()
				assert.Equal(t, []string{own, p.agent.Head(), ""}, []string{synced.Branch, synced.Head, synced.Apart})
				assert.Equal(t, synced.Head, p.person.Run("rev-parse", own))
				assert.Equal(t, strings.TrimSpace(want), p.files(own))
				assert.Equal(t, "", p.agent.Run("status", "--short"))
				assert.Equal(t, []string{own, "main"}, p.branches())
				if personDoes == "commits" || personDoes == "amends" {
					p.person.Run("merge-base", "--is-ancestor", theirs, own)
				}
			})
		}
	}
}

func TestEditsToOneFileAreMergedOrSetAside(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	p.visit(func() { p.person.CommitFile("first.txt", "person\n2\n3\n4\n5\n") })
	p.agent.Write("first.txt", "1\n2\n3\n4\nagent\n")
	assert.Equal(t, true, strings.Contains(p.endTurn().Notes[0], "no check has seen"))
	assert.Equal(t, "person\n2\n3\n4\nagent", p.person.Run("show", own+":first.txt"))

	var theirs string
	p.visit(func() { theirs = p.person.CommitFile("first.txt", "the person's\n") })
	ours := p.agent.CommitFile("first.txt", "the agent's\n")
	aside := own + "-" + ours[:7]
	assert.Equal(t, git.Synced{Branch: aside, Head: ours, Apart: "they conflict with commits that drover/w got meanwhile"}, p.endTurn())
	assert.Equal(t, []string{theirs, ours}, strings.Fields(p.person.Run("rev-parse", own, aside)))

	// The next turn builds on the person's, and can see its own.
	assert.Equal(t, "the person's\n", p.agent.Read("first.txt"))
	p.agent.Run("merge", "--quiet", "--no-edit", "--strategy-option=theirs", aside)
	ended := p.endTurn()
	assert.Equal(t, git.Synced{Branch: own, Head: p.agent.Head()}, ended)
}

func TestABranchThatThePersonHasCheckedOut(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	p.person.Run("switch", "--quiet", own)
	p.person.Write("a.txt", "uncommitted\n")
	p.agent.Write("b.txt", "b\n")
	assert.Equal(t, own, p.endTurn().Branch)
	assert.Equal(t, " M a.txtb\n", p.person.Run("status", "--short")+p.person.Read("b.txt"))

	// While their work is in the way, the commits wait on one branch.
	for _, content := range []string{"second\n", "third\n"} {
		p.agent.Write("a.txt", content)
		synced := p.endTurn()
		assert.Equal(t, true, strings.Contains(synced.Apart, "is in the way (a.txt)"))
		assert.Equal(t, []string{own, synced.Branch, "main"}, p.branches())
		assert.Equal(t, p.agent.Head(), p.person.Run("rev-parse", synced.Branch))
		assert.Equal(t, "uncommitted\n", p.person.Read("a.txt"))
	}
	p.person.Run("restore", "a.txt")
	assert.Equal(t, "", p.endTurn().Apart)
	assert.Equal(t, "third\n", p.person.Read("a.txt"))
	assert.Equal(t, []string{own, "main"}, p.branches())

	before := p.person.Head()
	p.agent.Run("commit", "--quiet", "--amend", "--message=Other words")
	assert.Equal(t, true, strings.Contains(p.endTurn().Apart, "the agent rewrote the branch"))
	assert.Equal(t, before, p.person.Head())
	p.person.Run("switch", "--quiet", "main")
	ended := p.endTurn()
	assert.Equal(t, git.Synced{Branch: own, Head: p.agent.Head()}, ended)
}

func TestUncommittedWorkInTheCheckoutDelaysThePersonsCommits(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	p.visit(func() { p.person.CommitFile("first.txt", "person\n2\n3\n4\n5\n") })
	p.agent.Write("first.txt", "1\n2\n3\n4\nagent\n")
	assert.Equal(t, true, strings.Contains(assert.Must(p.open().Sync(t.Context())).Notes[0], "does not have the latest commits"))
	p.endTurn()
	assert.Equal(t, "person\n2\n3\n4\nagent\n", p.agent.Read("first.txt"))
}

func TestThePersonsCommitsOutlastTheAgentsReset(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	var theirs string
	p.visit(func() { theirs = p.person.CommitFile("person.txt", "") })
	p.endTurn()
	p.agent.Run("reset", "--quiet", "--hard", "main")
	kept := own + "-" + theirs[:7]
	assert.Equal(t, true, strings.Contains(p.endTurn().Notes[0], kept))
	assert.Equal(t, "a.txt, a.txt first.txt person.txt", p.files(own)+", "+p.files(kept))
}

// A kill after a branch has moved, and before the record is kept, leaves the old record.
func TestSyncGoesOnFromAnOldRecord(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	record := assert.Must(filepath.Glob(filepath.Join(p.sandbox.Home().Checkouts(), "*")))[0]
	old := assert.Must(os.ReadFile(record))
	p.visit(func() { p.person.CommitFile("person.txt", "") })
	p.agent.Write("agent.txt", "agent\n")
	p.endTurn()
	assert.NoError(t, os.WriteFile(record, old, 0o600))
	p.visit(func() { p.person.CommitFile("agent.txt", "the person's\n") })
	ended := p.endTurn()
	assert.Equal(t, git.Synced{Branch: own, Head: p.person.Run("rev-parse", own)}, ended)
	assert.Equal(t, "the person's\n", p.agent.Read("agent.txt"))
}

func TestAnAgentThatLeavesItsBranch(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	main := p.person.Head()
	p.agent.Run("branch", "--move", "feature")
	ours := p.agent.CommitFile("b.txt", "")
	assert.Equal(t, git.Synced{Branch: own, Head: ours}, p.endTurn())

	p.agent.Run("switch", "--quiet", "main")
	assert.Equal(t, git.Synced{Branch: own, Head: ours}, p.endTurn())
	stray := p.agent.CommitFile("c.txt", "")
	aside := p.endTurn().Branch
	assert.Equal(t, []string{main, ours, stray}, strings.Fields(p.person.Run("rev-parse", "main", own, aside)))
	assert.Equal(t, []string{own, aside, "main"}, p.branches())
	assert.Equal(t, nil, p.open().Unshared(t.Context()))
}

func TestUnsharedNamesWhatOnlyTheCheckoutHas(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	mine := p.agent.Run("commit-tree", "-p", "HEAD", "-m", "Mine", "HEAD^{tree}")
	p.agent.Run("branch", "backup")
	for ref, want := range map[string]string{
		"refs/heads/idea": "its branch idea has commits", "refs/heads/main": "its branch main has commits", "refs/tags/v2": "its tag v2 has", "refs/stash": "a stash",
	} {
		p.agent.Run("update-ref", ref, mine)
		if err := p.open().Unshared(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		p.agent.Run("update-ref", "-d", ref)
	}
	assert.Equal(t, nil, p.open().Unshared(t.Context()))
}

func TestLeaveBringsBackADeletedBranchOnlyIfItsCommitsWouldBeLost(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	p.person.Run("branch", "-D", own)
	assert.NoError(t, p.open().Leave(t.Context()))
	p.person.Run("merge", "--quiet", own)
	p.person.Run("branch", "--delete", own)
	assert.NoError(t, p.open().Leave(t.Context()))
	assert.Equal(t, []string{"main"}, p.branches())
}

func TestAMalformedCommitIsNotTaken(t *testing.T) {
	t.Parallel()
	p := afterATurn(t)
	before := p.agent.Head()
	p.agent.Write(".git/tree", "100644 .git\x00"+string(assert.Must(hex.DecodeString(p.agent.Run("rev-parse", "HEAD:a.txt")))))
	tree := p.agent.Run("hash-object", "-w", "-t", "tree", "--literally", ".git/tree")
	p.agent.Run("update-ref", "HEAD", p.agent.Run("commit-tree", "-p", "HEAD", "-m", "Bad", tree))
	fails(t, errorOf(p.open().Sync(t.Context())), nil, "does not take the commit", "hasDotgit")
	assert.Equal(t, before, p.person.Run("rev-parse", own))
	p.person.Run("fsck", "--strict")
}

func TestOnlySoundLargeFilesComeBack(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	name := func(content string) string {
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		return filepath.Join(".git/lfs/objects", sum[:2], sum[2:4], sum)
	}
	p.agent.Write(name("sound"), "sound")
	p.agent.Write(name("other"), "forged")
	p.agent.Write("pointer", "")
	p.endTurn()
	assert.Equal(t, "sound", p.person.Read(name("sound")))
	assert.Equal(t, false, exists(filepath.Join(p.person.Dir, name("other"))))
}

func TestACheckoutsSourceDoesItsFetchesAndPushes(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	origin, elsewhere := p.person.Remote("origin"), p.agent.Remote("origin")
	ours := p.agent.CommitFile("b.txt", "")
	repo := assert.Must(git.Open(t.Context(), p.agent.Dir, p.agent.Env, p.sandbox))
	assert.NoError(t, repo.Push(t.Context(), "origin", "HEAD", "pushed"))
	assert.Equal(t, ours, assert.Must(repo.Fetch(t.Context(), "origin", "pushed")))
	assert.Equal(t, "  pushed", origin.Run("branch", "--list", "pushed")+elsewhere.Run("branch", "--list", "pushed"))

	// A daemon with another state folder does not know the source.
	fails(t, open(t, p.agent).Push(t.Context(), "origin", "HEAD", "pushed"), nil, "an agent's worktree")
}

func TestPushRemote(t *testing.T) {
	t.Parallel()
	dir, repo := start(t)
	fails(t, errorOf(repo.PushRemote(t.Context())), nil, "no remote")
	dir.Run("remote", "add", "one", "/one")
	assert.Equal(t, "one", assert.Must(repo.PushRemote(t.Context())))
	dir.Run("remote", "add", "two", "/two")
	fails(t, errorOf(repo.PushRemote(t.Context())), nil, "remote.pushDefault")
	for _, step := range [][3]string{
		{"remote.origin.url", "/origin", "origin"},
		{"branch.main.remote", ".", "origin"},
		{"branch.main.remote", "one", "one"},
		{"remote.pushDefault", "two", "two"},
		{"branch.main.pushRemote", "one", "one"},
	} {
		dir.Run("config", step[0], step[1])
		assert.Equal(t, step[2], assert.Must(repo.PushRemote(t.Context())))
	}
}
