package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

func privateKey(body string) string {
	return strings.ReplaceAll("-----BEGIN RSA ? KEY-----\n"+strings.Repeat(body, 16)+"\n-----END RSA ? KEY-----\n", "?", "PRIVATE")
}

func TestIgnoredWorkIsNamedAndKeptAndCachesAreNot(t *testing.T) {
	r := newRig(t)
	r.person.CommitFile(".gitignore", "out/\nnode_modules/\ntarget/\n*.pyc\n")
	r.beginTurn()
	for _, name := range []string{"out/findings.md", "node_modules/a/index.js", "target/CACHEDIR.TAG", "target/app", "a.pyc"} {
		r.agent.Write(name, "text")
	}
	r.endTurn(".gitignore app.txt", "out/findings.md:ignored")
	r.removeKeeping(map[string]string{"out/findings.md": "text"})
}

func TestKeptFilesGoAfterFourteenDays(t *testing.T) {
	r := newRig(t)
	h, now := r.sandbox.Home(), time.Now()
	dir := worktree.KeptDir(h, "w", now)
	r.person.At(dir).Write("notes", "")
	worktree.SweepKept(h, now.Add(13*24*time.Hour))
	assert.Equal(r, false, worktree.Missing(dir))
	worktree.SweepKept(h, now.Add(15*24*time.Hour))
	assert.Equal(r, true, worktree.Missing(dir))
}

func TestSecretsAndJunkStayOffTheBranchEvenIfStaged(t *testing.T) {
	r := newRig(t)
	r.person.Write(".env", "\uFEFFexport DB_PASSWORD=\"made-up-in-dotenv\"\r\n")
	r.beginTurn()
	for name, content := range map[string]string{
		"app.txt": secret, "db.yml": "password: made-up-in-dotenv", "id_rsa": privateKey("abcd"), ".env": "A=1", ".env.example": "A=", "good": "", "big": "",
	} {
		r.agent.Write(name, content)
	}
	assert.NoError(r, os.Symlink(r.person.Dir, filepath.Join(r.agent.Dir, "node_modules")))
	r.agent.Run("add", "--all")
	assert.NoError(r, os.Truncate(filepath.Join(r.agent.Dir, "big"), holdback.MaxSize+1))

	done := r.endTurn(".env.example app.txt good", ".env:secret app.txt:secret db.yml:secret id_rsa:private_key big:large node_modules:link")
	assert.Equal(r, drover.LeftOut{Path: "app.txt", Reason: drover.LeftOutSecret, Secret: "$MY_API_KEY"}, done.LeftOut[1])
	assert.Equal(r, "one", r.person.Run("show", r.tree.Branch+":app.txt"))
	assert.Equal(r, 2, done.Branch.Files)

	// A later shell lacks the variable, and an agent's own settings allow nothing.
	r.env = r.person.Env
	assert.NoError(r, os.Remove(filepath.Join(r.agent.Dir, "big")))
	r.agent.Write(config.RepoFile, "commit.allow = ['*']")
	r.person.Write(config.RepoFile, "commit.allow = ['id_rsa']")
	r.endTurn(".drover.toml .env.example app.txt good id_rsa", ".env:secret app.txt:secret db.yml:secret node_modules:link")
	r.removeKeeping(map[string]string{".env": "A=1", "app.txt": secret, "db.yml": "password: made-up-in-dotenv"})
}

func TestWhatTheRepositoryHasAlreadyIsNotHeldBack(t *testing.T) {
	r := newRig(t)
	r.person.Write("test.pem", privateKey("abcd"))
	r.person.Write("old.env", "A=1\n")
	r.person.CommitFile(".env", "KEY="+secret+"\n")
	r.beginTurn()
	r.agent.Write(".env", "KEY="+secret+"\nPORT=1\n")
	r.agent.Write("copy.pem", "# For tests.\n"+privateKey("abcd"))
	r.agent.Write("other.pem", privateKey("efgh"))
	r.agent.Run("mv", "old.env", "new.env")
	r.endTurn(".env app.txt copy.pem new.env test.pem", "other.pem:private_key")
}

func TestWhatTheSetUpMadeIsNeverCommittedAndItsEditsAreKept(t *testing.T) {
	r := newRig(t)
	r.person.Write("lock", "old\n")
	r.person.CommitFile(".gitignore", "local.yml\n")
	r.person.Write("local.yml", "private\n")
	r.setUpWith(`cp "$DROVER_REPO/local.yml" . && echo made > made && echo new > lock && ln -s "$DROVER_REPO" node_modules`)
	r.beginTurn()
	r.agent.Write(".gitignore", "")
	r.agent.Write("made", "edited")
	r.agent.Run("add", "--all", "--force")
	r.endTurn(".gitignore app.txt lock", "made:setup_edited local.yml:setup lock:setup node_modules:setup")
	assert.Equal(r, "old", r.person.Run("show", r.tree.Branch+":lock"))

	// The agent's own commit passes them over too, and its edit of a tracked file is work.
	r.agent.Write("lock", "the agent's\n")
	r.agent.Commit("Own")
	r.endTurn(".gitignore app.txt lock", "made:setup_edited local.yml:setup node_modules:setup")
	assert.Equal(r, "the agent's", r.person.Run("show", r.tree.Branch+":lock"))
	r.removeKeeping(map[string]string{"made": "edited"})
}

func TestASecretInTheAgentsOwnCommitStopsThePush(t *testing.T) {
	r := newRig(t)
	origin := r.person.Remote("origin")
	r.beginTurn()
	leak := r.agent.CommitFile("config.js", secret)
	r.agent.CommitFile("config.js", "process.env.MY_API_KEY")
	done := r.endTurn("app.txt config.js", "config.js:secret")
	assert.Equal(r, leak, done.LeftOut[0].Commit)
	r.fails(worktree.Push(r.Context(), r.tree, r.env, r.sandbox, done), "must not leave")
	assert.Equal(r, "* main", origin.Run("branch"))

	r.agent.Run("reset", "--quiet", "--soft", r.tree.Base)
	r.agent.Commit("Use " + secret)
	r.endTurn("app.txt config.js", "(commit message):secret")

	r.agent.Run("commit", "--quiet", "--amend", "--message=Use the key")
	done = r.endTurn("app.txt config.js", "")
	assert.NoError(r, worktree.Push(r.Context(), r.tree, r.env, r.sandbox, done))
	assert.Equal(r, done.Branch.Head, origin.Run("rev-parse", r.tree.Branch))
}

func TestAFileCommittedWithCRLFIsNobodysWork(t *testing.T) {
	r := newRig(t)
	r.person.CommitFile("dos.txt", "a\r\nb\r\n")
	r.person.Write(".gitattributes", "*.txt text\n")
	r.person.Run("add", ".gitattributes")
	r.person.Run("commit", "--quiet", "--message=Attributes")
	r.beginTurn()
	r.agent.Write("dos.txt", "a\r\nb\r\n")
	assert.Equal(r, " M dos.txt", r.agent.Run("status", "--short"))
	assert.Equal(r, r.tree.Base, r.endTurn(".gitattributes app.txt dos.txt", "").Branch.Head)
	r.removeKeeping(map[string]string{})
}

func TestAPlanNamesWhatNoSetUpBrings(t *testing.T) {
	r := newRig(t)
	r.person.Write(".env", "")
	r.person.Write("node_modules/a", "")
	lacks := func() []string {
		plan, err := worktree.NewPlan(r.Context(), r.sandbox.Home(), "w", r.person.Dir, "", r.env, r.sandbox)
		assert.NoError(r, err)
		return plan.Lacks
	}
	assert.Equal(r, []string{".env", "node_modules"}, lacks())
	r.setUpWith("npm ci")
	assert.Equal(r, []string(nil), lacks())
}
