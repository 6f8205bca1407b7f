package git_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// pathFirst has drover look for programs in a folder before the usual ones.
func pathFirst(dir *gittest.Repo, folder string) {
	dir.Env = append(dir.Env, "PATH="+folder+":"+os.Getenv("PATH"))
}

func TestHooksInTheConfigDoNotRun(t *testing.T) {
	t.Parallel()
	newest := gittest.Program(t, gittest.Newest)
	for name, wrapper := range map[string]string{
		"by event": "",
		// Like 2.54, it knows no switch for an event.
		"by name": `for arg; do shift; case $arg in version) echo git version 2.54.0; exit;; hook.*) arg=a.b=c;; esac; set -- "$@" "$arg"; done`,
	} {
		t.Run(name, func(t *testing.T) {
			person, _, from, to := withFix(t)
			bin, ran := person.At(gittest.TempDir(t)), filepath.Join(t.TempDir(), "ran")
			bin.Write("git", "#!/bin/sh\n"+wrapper+"\nexec "+newest+` "$@"`)
			pathFirst(person, bin.Dir)
			person.Remote("origin")
			person.Run("config", "hook.a=b.c.command", "touch "+ran+"; false")
			for _, event := range []string{"pre-commit", "commit-msg", "post-commit", "post-merge", "pre-push", "post-index-change", "reference-transaction"} {
				person.Run("config", "--add", "hook.a=b.c.event", event)
			}
			p := plan(t, person).make()
			p.agent.Write("d.txt", "")
			head := p.endTurn().Head
			assert.NoError(t, open(t, person).FastForward(t.Context(), "main", from, to))
			assert.NoError(t, open(t, person).Push(t.Context(), "origin", head, own))
			assert.Equal(t, false, exists(ran))
			_, _ = person.Try("-c", "alias.new=!"+newest, "new", "commit", "--allow-empty", "-m", "By hand")
			assert.Equal(t, true, exists(ran))
		})
	}
}

func TestAGitThatFailsInSilenceIsDescribed(t *testing.T) {
	t.Parallel()
	for ending, want := range map[string]string{"exit 3": "exit status 3 and no message", "kill -9 $$": "killed by SIGKILL, perhaps"} {
		dir := gittest.New(t)
		dir.Write("git", "#!/bin/sh\n"+ending)
		pathFirst(dir, dir.Dir)
		fails(t, errorOf(git.Open(t.Context(), dir.Dir, dir.Env, newSandbox(t))), nil, "git rev-parse failed", want)
	}
}

func TestACloneTakesTheRemotesHash(t *testing.T) {
	t.Parallel()
	for theirs, usual := range map[string]string{"sha1": "sha256", "sha256": "sha1"} {
		remote := gittest.New(t).At(gittest.TempDir(t))
		remote.Run("init", "--quiet", "--object-format="+theirs)
		remote.Commit("First")
		dir, env := gittest.TempDir(t), append(slices.Clip(remote.Env), "GIT_DEFAULT_HASH="+usual)
		remote.At(dir).Run("init", "--quiet", "--object-format="+usual) // A clone that failed left this.
		for _, ref := range []string{"HEAD", "main"} {
			head := remote.Commit("More")
			_, commit, err := git.Clone(t.Context(), dir, remote.Dir, ref, env, newSandbox(t))
			assert.NoError(t, err)
			assert.Equal(t, head, commit)
		}
		_, commit, err := git.Clone(t.Context(), gittest.TempDir(t), remote.Dir, remote.Head(), env, newSandbox(t))
		assert.NoError(t, err)
		assert.Equal(t, remote.Head(), commit)
	}
}

func TestABranchInTheWayOfANewOne(t *testing.T) {
	t.Parallel()
	dir, repo := start(t)
	dir.Remote("origin")
	for ref, want := range map[string]string{
		"heads/drover": "drover-w", "heads/Drover": "drover-w", "heads/drover/w/x": "drover-w", "remotes/origin/drover": "drover-w",
		"heads/drover/w": own, "heads/drover/wide": own, "tags/drover": own,
	} {
		dir.Run("update-ref", "refs/"+ref, "HEAD")
		assert.Equal(t, want, assert.Must(repo.FreeName(t.Context(), own)))
		dir.Run("update-ref", "-d", "refs/"+ref)
	}
	dir.Run("branch", "drover")
	fails(t, repo.SetBranch(t.Context(), own, "HEAD"), git.ErrRefused, `"drover" is in the way of "drover/w"`)
}

func TestGitCrypt(t *testing.T) {
	t.Parallel()
	testtool.Need(t, "git-crypt")
	person := gittest.New(t)
	person.Run("crypt", "init")
	person.Write(".gitattributes", "*.enc filter=git-crypt\n")
	person.CommitFile("a.enc", "first\n")
	p := plan(t, person).make()
	assert.Equal(t, "first\n", p.agent.Read("a.enc"))
	p.agent.Write("b.enc", "second\n")
	p.endTurn()
	assert.Equal(t, true, strings.HasPrefix(person.Run("cat-file", "blob", own+":b.enc"), "\x00GITCRYPT"))
	assert.Equal(t, "second", person.Run("cat-file", "--filters", own+":b.enc"))

	sealed := plan(t, person)
	assert.NoError(t, sealed.open().Make(t.Context(), own, git.CheckoutOptions{Sealed: true}))
	assert.Equal(t, false, exists(filepath.Join(sealed.agent.Dir, ".git/git-crypt")))
}

func TestAnAskpassScriptLogsIn(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"GIT_ASKPASS", "SSH_ASKPASS", "core.askPass"} {
		dir, _ := start(t)
		url, script := serve(t, dir, dir.Remote("origin"), "token"), filepath.Join(dir.Dir, "ask me")
		dir.Write("ask me", "#!/bin/sh\necho token")
		if dir.Env = append(dir.Env, by+"="+script); by == "core.askPass" {
			dir.Run("config", by, script)
		}
		assert.Equal(t, dir.Head(), assert.Must(open(t, dir).Fetch(t.Context(), url+"/org/repo", "main")))
	}
}

func TestAPushHasItsLargeFilesOrFails(t *testing.T) {
	t.Parallel()
	testtool.Need(t, "git-lfs")
	person := gittest.New(t)
	person.Commit("First")
	origin := person.Remote("origin")
	person.Run("lfs", "install", "--skip-repo")
	person.Run("config", "lfs.allowIncompletePush", "true")
	person.Write(".git/info/attributes", "*.bin filter=lfs\n") // No commit says that it uses LFS.
	p := plan(t, person).make()
	p.agent.Write("big.bin", "large\n")
	head := p.endTurn().Head

	bin, without := gittest.TempDir(t), person.At(person.Dir)
	assert.NoError(t, os.Symlink(testtool.Need(t, "git"), filepath.Join(bin, "git")))
	without.Env = append(without.Env, "PATH="+bin)
	fails(t, open(t, without).Push(t.Context(), "origin", head, own), nil, "git-lfs is not in PATH")
	objects := filepath.Join(person.Dir, ".git/lfs/objects")
	assert.NoError(t, os.Rename(objects, objects+".away"))
	fails(t, open(t, person).Push(t.Context(), "origin", head, own), nil, "did not reach", "big.bin")
	assert.Equal(t, "", origin.Run("branch", "--list", own))

	assert.NoError(t, os.RemoveAll(objects))
	assert.NoError(t, os.Rename(objects+".away", objects))
	assert.NoError(t, open(t, person).Push(t.Context(), "origin", head, own))
	clone := origin.Clone()
	clone.Write(".git/info/attributes", "*.bin filter=lfs\n")
	clone.Run("switch", "--quiet", own)
	assert.Equal(t, "large\n", clone.Read("big.bin"))
}

func TestABloblessCloneFetchesInBatches(t *testing.T) {
	t.Parallel()
	for _, version := range []string{gittest.Oldest, gittest.Newest} {
		first := gittest.New(t)
		pathFirst(first, filepath.Dir(gittest.Program(t, version)))
		first.Run("config", "uploadpack.allowFilter", "true")
		first.Run("config", "uploadpack.allowAnySHA1InWant", "true")
		for _, round := range []string{"old", "new"} {
			for name := range strings.FieldsSeq("a b c d e f g h i j k l") {
				first.Write("far/"+name+"/file", name+round)
				first.Write("far/"+name+"/.gitignore", name)
			}
			first.CommitFile("near.txt", round)
		}
		person := first.Clone("--filter=blob:none", "--sparse")
		packs := func() int { return len(assert.Must(filepath.Glob(person.Dir + "/.git/objects/pack/*.pack"))) }
		before, ctx, repo := packs(), t.Context(), open(t, person)
		person.Write("near.txt", "mine")
		assert.Must(repo.Dirt(ctx))
		work := assert.Must(repo.Snapshot(ctx))
		assert.Equal(t, 13, strings.Count(assert.Must(repo.Diff(ctx, "HEAD~", work)), "diff --git"))
		p := plan(t, person)
		assert.NoError(t, p.open().Make(ctx, work, git.CheckoutOptions{Sealed: true}))
		assert.Equal(t, "lnew", p.agent.Read("far/l/file"))
		if got := packs() - before; got > 2 {
			t.Errorf("git %s fetched %d times", version, got)
		}
	}
}
