package e2e_test

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

func TestFleetSaysWhatIsWrongWithoutThePassword(t *testing.T) {
	f := newFleet(t)
	a := f.add("a", "").serve()
	refuses := func(code int, url string, flags string, words ...string) {
		t.Helper()
		c := f.exits(code, append([]string{"serve", "--database", url}, strings.Fields(flags)...)...)
		assert.Contains(f, c.stderr.String(), words...)
		assert.Equal(f, false, strings.Contains(c.stderr.String(), pgtest.Password))
	}
	_, port, _ := net.SplitHostPort(a.link.Address)
	refuses(1, pgtest.URL(pgtest.FreeAddress(t), "db"), "--name x", "cannot reach PostgreSQL at 127.0.0.1:", "connection refused")
	refuses(1, strings.Replace(a.url, "@", "-not@", 1), "--name x", "refused the login", "check the user and the password")
	refuses(1, pgtest.URL(a.link.Address, "other"), "--name x", "has no database", "createdb")
	refuses(2, strings.Replace(a.url, port, "port", 1), "--name x", "URL is not valid")
	refuses(1, a.url, "--name a", "another daemon is up as host a")
	refuses(2, a.url, "--name a/b", `host name "a/b" is not valid`)
	refuses(2, a.url, "--name x --label gpu", "has no value")
	refuses(2, a.url, "--name x --label host=y", "always the host's name")
	refuses(2, a.url, "--name x --lease 1s", "out of range")
	f.refuses(2, []string{"serve", "--name", "x"}, "add --database")
	a.refuses(2, []string{"host", "drain", "nobody"}, `no host "nobody"`)
	a.refuses(2, []string{"backup", "file"}, "pg_dump")

	a.refuses(2, []string{"daemon", "restart"}, "would not come back")
	assert.Contains(f, a.exits(0, "doctor").stdout.String(), "fleet", "host a")

	a.end(syscall.SIGTERM)
	a.with("DROVER_DATABASE="+a.url).refuses(1, []string{"status"}, "is host a of a fleet", "--database")
	a.refuses(2, []string{"serve", "--database", a.url, "--name", "z"}, "keep that name")
	assert.Contains(f, a.exits(1, "doctor").stdout.String(), "is host a of a fleet")
	assert.Contains(f, a.with("DROVER_DATABASE="+pgtest.URL(a.link.Address, "other")).exits(1, "doctor").stdout.String(), "has no database")
	f.server.Exec(f.database, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
	refuses(1, a.url, "--name x", "a newer version of drover", "upgrade drover")

	f.useScripted("")
	f.refuses(2, []string{"send", "--label", "gpu=yes", "hi"}, "No host has gpu=yes", "in no fleet")
	assert.Contains(f, f.exits(0, "host", "list").stdout.String(), "in no fleet")
}

func TestFleetHostKeepsTryingToJoinAgainUnlessTheSchemaIsNewer(t *testing.T) {
	f := newFleet(t)
	a := f.add("a", "", "--lease", "6s").serve()
	readOnly := func(is bool) {
		f.server.Exec("postgres", fmt.Sprintf(`ALTER DATABASE %s SET default_transaction_read_only = %t`, f.database, is))
		f.server.Exec("postgres", fmt.Sprintf(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '%s'`, f.database))
	}

	readOnly(true) // As in a failover.
	a.eventually(patience, "the host says why it cannot join", func() bool { return strings.Contains(a.daemonLog(), "see the server's log") })
	assert.Contains(f, a.daemonLog(), "cannot join again yet", "read-only")
	readOnly(false)
	a.awaitState(a, drover.HostUp)
	a.exits(0, "run", "hi")

	f.server.Exec(f.database, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true); UPDATE hosts SET lease_until = 0`)
	a.eventually(patience, "the host gives up", func() bool { return strings.Contains(a.daemonLog(), "upgrade drover") })
	<-a.exited
	assert.Equal(f, 1, a.process.ProcessState.ExitCode())
}

func TestFleetBeginsWithACopyOfOneMachinesStore(t *testing.T) {
	f := newFleet(t)
	a, b := f.add("a", quickContinues), f.add("b", quickContinues, "--listen", "127.0.0.1:0")
	a.exits(0, "run", "-s", "done", "!tool read file\n!say one")
	before, secret := a.saveTrail("done"), a.token("mate", "--scope", "read")
	open := a.message(0, "send", "-s", "open", "!say half\n!hang\n!say whole")
	follower := a.message(0, "send", "--after", string(open.ID), "then")
	a.sees("open", "half")
	unwanted := a.message(0, "send", "-s", "unwanted", "!say begun\n!hang")
	a.sees("unwanted", "begun")

	importing := []string{"host", "import", "--database", a.url, "--name", "a"}
	a.refuses(2, importing, "drover daemon stop")
	a.killDaemon()
	assert.Contains(f, a.exits(0, importing...).stdout.String(), "Copied 4 sessions, 4 messages")
	a.refuses(1, importing, "out of date")

	// The receipt from before still fits, on a machine that never had the key.
	mate := b.serve().elsewhere(b.daemon().URL, secret)
	assert.Equal(f, before, mate.saveAudit("events", "export", "done"))
	mate.saveAudit("key", "key")
	b.verifyTrail(0)
	assert.Equal(f, drover.WaitHostAway, mate.session("status", "open").Wait.Cause)
	assert.Equal(f, drover.OutcomeStopped, b.message(0, "cancel", string(unwanted.ID)).Outcome)

	a.serve()
	assert.Equal(f, "whole", mate.message(0, "wait", string(open.ID)).Text)
	mate.exits(0, "wait", string(follower.ID))
	assert.Equal(f, "a", b.message(0, "run", "-s", "done", "more").Host)
	assert.Contains(f, b.saveTrail("done"), before)
	b.verifyTrail(0)

	f.useScripted("")
	f.exits(0, "status")
	f.exits(0, "daemon", "stop")
	f.refuses(1, importing, "not empty")
	f.exits(0, "status")
}

func TestFleetClonesARepositoryAndPushesTheBranch(t *testing.T) {
	const settings = quickContinues + "default_policy = 'open'"
	f := newFleet(t)
	f.serves = plainBinary()
	a, b, c := f.add("a", settings).serve(), f.add("b", settings).serve(), f.add("c", settings).serve()
	repo := gittest.New(t)
	repo.CommitFile(".drover.toml", "[worktree]\nsetup = 'touch "+f.path("set-up")+"'\n")
	repo.Run("tag", "-am", "first", "v1")
	repo.CommitFile("later.txt", "later\n")
	origin := repo.Remote("origin")
	repo.Run("push", "origin", "v1")
	files := func(branch string) string {
		return strings.Join(strings.Fields(origin.Run("ls-tree", "--name-only", branch)), " ")
	}

	first := a.sends(b, "one", "!await "+f.path("go")+"\n!run echo 1 > one.txt", "--repo", "file://"+origin.Dir, "--ref", "v1", "--push")
	second := c.message(0, "send", "-s", "two", "--after", string(first.ID), "!run echo 2 > two.txt")
	f.write("go", "")
	first, second = c.message(0, "wait", string(first.ID)), a.message(0, "wait", string(second.ID))
	assert.Equal(f, []any{true, "b", first.Branch.Head, false}, []any{first.Branch.Pushed, second.Host, second.Branch.Base, second.Branch.Pushed})
	assert.Equal(f, []any{".drover.toml one.txt", filepath.Join(b.home, "worktrees", "one"), false}, []any{files("drover/one"), first.Dir, f.exists("set-up")})
	a.exits(0, "run", "-s", "two", "--push", "hi")
	assert.Equal(f, ".drover.toml one.txt two.txt", files("drover/two"))
	c.exits(0, "run", "-s", "three", "--repo", origin.Dir, "--push", "!run rm .drover.toml")
	assert.Equal(f, "later.txt", files("drover/three"))
	assert.Equal(f, true, a.session("close", "three").Worktree.Removed)

	astray := a.sends(c, "astray", "hi", "--after", string(first.ID))
	assert.Contains(f, string(a.message(3, "wait", string(astray.ID)).Reason), "the work before it is on host b")

	// Work on a host's own repository stays with that, whichever host is asked.
	local := a.sends(b, "local", "!run echo 3 > three.txt", "--worktree", "-C", repo.Dir, "--id", "local")
	repo.Write("inner/file", "")
	next := c.message(0, "run", "--after", "local", "-C", filepath.Join(repo.Dir, "inner"), "hi")
	assert.Equal(f, []string{"b", a.message(0, "wait", string(local.ID)).Branch.Head}, []string{next.Host, next.Branch.Base})
	a.refuses(2, []string{"send", "--after", "local", "--worktree", "-C", repo.Dir, "--label", "host=c", "hi"}, "work before it is on host b")
	a.refuses(2, []string{"send", "--after", "local", "--review", "-C", repo.Dir, "--label", "host=c", "hi"}, "--label or --after")

	origin.Run("branch", "--force", "drover/one", "main")
	assert.Contains(f, string(a.message(1, "run", "-s", "one", "!run echo more > one.txt").StopDetail), "is not pushed", "forces nothing")
	assert.Contains(f, string(a.message(3, "run", "--repo", origin.Dir, "--ref", "nope", "hi").Reason), `has no "nope"`)
	assert.Contains(f, string(a.message(3, "run", "--repo", f.path("nothing"), "hi").Reason), "check the address")
	for flags, words := range map[string]string{
		"--repo https://me:hush@localhost/app.git": "holds a login", "--repo ext::sh": "neither a URL", "--repo app": "neither a URL",
		"--repo /app --ref=-x": "not a ref", "--ref main": "add --repo", "--push": "add --worktree", "--repo /app -C /tmp": "leave out -C",
		"-s one --repo /app": "was not opened with that",
	} {
		a.refuses(2, append([]string{"send", "hi"}, strings.Fields(flags)...), words)
	}
	assert.Equal(f, false, f.holds("hush"))

	// A repeat is still one when no new message could go there.
	pinned := []string{"send", "--id", "pinned", "--worktree", "-C", repo.Dir, "--label", "host=c", "hi"}
	a.exits(0, pinned...)
	a.exits(0, "wait", "pinned")
	c.end(syscall.SIGTERM)
	a.exits(0, pinned...)

	session := a.message(0, "show", "pinned").Session
	prunes := func() bool { return slices.Contains(a.prune("--older-than", "1ms", "--idle").Sessions, session) }
	assert.Equal(f, false, prunes())
	a.exits(0, "host", "retire", "c")
	assert.Equal(f, true, prunes())
}

func TestFleetReviewStaysOnItsHostAndIsSteeredFromAny(t *testing.T) {
	f := newFleet(t)
	f.serves = plainBinary()
	a, b := f.add("a", ""), f.add("b", "")
	author := authorOf(b.user)
	author.Recast(cast{Reviewer: "gate review; review"})
	author.useCast("[review]\nangles = ['correctness']\n")
	a.serve()
	b.serve()
	reviews := func(h *host, code int, args ...string) drover.Review {
		t.Helper()
		return decode[drover.Review](h.exits(code, append(args, "--json")...))
	}

	id := string(reviews(b, 0, "review", "--no-wait").ID)
	f.awaitFile(filepath.Join(author.Stage, "at-review"))
	assert.Equal(f, drover.VerdictStopped, reviews(a, 0, "stop", id).Verdict)
	f.write(filepath.Join(author.Stage, "open-review"), "")
	a.exits(0, "resume", id)
	assert.Equal(f, drover.VerdictFindingsPresent, reviews(a, 1, "wait", id).Verdict)

	author.Recast(cast{Reviewer: "gate again"})
	id = string(reviews(b, 0, "review", "--no-wait").ID)
	f.awaitFile(filepath.Join(author.Stage, "at-again"))
	b.end(syscall.SIGTERM)
	assert.Contains(f, a.exits(0, "status", id).stdout.String(), "waits for host b")
	a.refuses(2, []string{"stop", id}, "on host b, which is away")
	a.exits(0, "host", "retire", "b")
	assert.Equal(f, []any{drover.VerdictNone, 0}, []any{reviews(a, 0, "status", id).Verdict, len(a.received())})
}

func TestFleetCarriesOnARealAgentsTurnAfterItsHostIsCutOff(t *testing.T) {
	f := newFleet(t)
	a, b := f.add("a", ""), f.add("b", "", "--lease", "10s")
	model := modelapi.Start(t, modelapi.Sequence(modelapi.Shell("touch begun; sleep 600"), modelapi.Text("done")))
	a.configure("")
	b.configure(fmt.Sprintf("%sdefault_policy = 'open'\nagents.claude.command = [%q]", quickContinues, sandbox.Claude(t)))
	b.env = b.box.ClaudeEnv(model.URL, sandbox.APIKey)
	a.serve()
	b.serve()

	// The host that is asked has no agent at all.
	sent := a.message(0, "send", "--policy", "open", "fix it")
	f.awaitFile("begun")
	b.link.Cut()
	a.awaitState(b, drover.HostAway)
	assert.Equal(f, 0, len(b.agentProcesses()))
	b.link.Mend()
	done := a.message(0, "wait", string(sent.ID))
	assert.Equal(f, []string{"claude", "b", "done"}, []string{done.Agent, done.Host, done.Text})
	assert.Equal(f, 1, strings.Count(strings.Join(model.Await(2).UserTexts(), "\n"), "fix it"))
}
