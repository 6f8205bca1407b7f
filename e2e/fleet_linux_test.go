package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestFleetPlacesSessionsByAgentLabelsAndSlots(t *testing.T) {
	f := newFleet(t)
	rare := fmt.Sprintf("agents.rare = { kind = 'acp', command = [%q, 'scripted-agent'] }", plainBinary())
	a := f.add("a", "max_parallel = 1").serve()
	b := f.add("b", "max_parallel = 1", "--label", "gpu=yes").serve()
	c := f.add("c", "max_parallel = 1\n"+rare).serve()

	// Only the host that it is typed on gets a command's environment.
	typed, whose := a.with("WHOSE=the-persons-shell", "PGPASSWORD=hush", "DROVER_DATABASE=hush"), "!answer echo $WHOSE$PGPASSWORD$DROVER_DATABASE"
	for want, flags := range map[string][]string{"a the-persons-shell": nil, "b daemon-b": {"--label", "gpu=yes"}, "c daemon-c": {"-a", "rare"}} {
		m := typed.message(0, append([]string{"run", whose}, flags...)...)
		assert.Equal(f, want, m.Host+" "+strings.TrimSpace(m.Text))
		again := c.with("WHOSE=another-shell").message(0, "run", "-s", m.Session, "!say it stays")
		assert.Equal(f, m.Host, again.Host)
	}
	assert.Equal(f, []bool{true, false, false}, []bool{f.holds("daemon-b"), f.holds("another-shell"), f.holds(pgtest.Password)})
	f.eventually(patience, "no environment is kept for work that went elsewhere", func() bool {
		kept, err := os.ReadDir(filepath.Join(a.home, "env"))
		return err == nil && len(kept) == 0
	})

	taken := map[string]string{}
	for _, name := range []string{"one", "two", "three"} {
		a.exits(0, "send", "-s", name, "!say begun\n!await go-"+name)
		b.sees(name, "begun")
		taken[c.session("status", name).Host] = name
	}
	assert.Equal(f, 3, len(taken))
	last := a.message(0, "send", "fourth")
	assert.Equal(f, []any{drover.AdmissionNoFreeSlot, ""}, []any{last.AdmissionReason, b.session("status", last.Session).Host})
	assert.Contains(f, c.exits(0, "host", "list").stdout.String(), "1 of 1", "gpu=yes", "rare, scripted")
	assert.Contains(f, c.exits(0, "status").stdout.String(), "scripted@b", "no host that suits has a free slot")

	// A host that drains finishes its own, and leaves the rest.
	assert.Contains(f, a.exits(0, "host", "drain", "b").stdout.String(), "draining, and has open work in 1 session")
	f.write("go-"+taken["b"], "")
	assert.Equal(f, "b", a.message(0, "run", "-s", taken["b"], "--if-busy", "queue", "more").Host)
	f.write("go-"+taken["c"], "")
	assert.Equal(f, "c", a.message(0, "wait", string(last.ID)).Host)
	picky := a.message(0, "send", "--label", "gpu=yes", "picky")
	assert.Contains(f, picky.Wait.Label, "b is draining")
	c.exits(0, "host", "resume", "b")
	assert.Equal(f, "b", c.message(0, "wait", string(picky.ID)).Host)

	a.refuses(2, []string{"send", "--label", "gpu=no", "hi"}, "No host has gpu=no", "drover host list")
	a.refuses(2, []string{"send", "--label", "gpu=yes", "-a", "rare", "hi"}, `No host with gpu=yes has agent "rare"`)
	a.refuses(2, []string{"send", "-s", taken["c"], "--label", "gpu=yes", "hi"}, "is not on a host with gpu=yes")
	assert.Equal(f, drover.RejectedLaunchFolderMissing, a.message(3, "run", "-C", "nowhere", "hi").Rejection.Kind)
}

func TestFleetIsSteeredFromAnyHost(t *testing.T) {
	f := newFleet(t)
	a, b := f.add("a", quickContinues).serve(), f.add("b", quickContinues).serve()
	c := f.add("c", quickContinues, "--listen", "127.0.0.1:0").serve()
	secret := a.token("mate", "--scope", "read,send,approve")
	mate := c.elsewhere(c.daemon().URL, secret)

	asks := a.sends(b, "s", "!tool execute make\n!say made", "--policy", "ask")
	mate.sees("s", `"type":"approval"`)
	mate.exits(0, "approve", string(a.session("status", "s").Approvals[0].ID))
	assert.Equal(f, "made", mate.message(0, "wait", string(asks.ID)).Text)

	hangs := mate.message(0, "send", "-s", "s", "!say stuck\n!hang")
	behind, follower := a.message(0, "send", "-s", "s", "behind"), a.sends(c, "follower", "never", "--after", string(hangs.ID))
	a.sees("s", "stuck")
	assert.Equal(f, drover.OutcomeRejected, c.message(0, "cancel", string(behind.ID)).Outcome)
	assert.Equal(f, drover.SessionIdle, a.session("stop", "s").State)
	assert.Equal(f, 0, len(b.agentProcesses()))
	assert.Equal(f, drover.AdmissionAfterFailed, b.message(3, "wait", string(follower.ID)).AdmissionReason)
	assert.Equal(f, "b", c.message(0, "wait", string(c.message(0, "retry", string(behind.ID)).ID)).Host)

	first := a.sends(a, "first", "!await go")
	second := b.sends(c, "second", "!say after", "--after", string(first.ID))
	f.write("go", "")
	assert.Equal(f, "c", a.message(0, "wait", string(second.ID)).Host)

	// A token that one host revokes ends its stream on another, and its work on a third.
	theirs := mate.message(0, "send", "-s", "s", "!say theirs\n!hang")
	a.sees("s", "theirs")
	stream := mate.start("log", "s", "-f")
	stream.await(stream.stdout, "theirs")
	a.exits(0, "token", "revoke", string(decode[[]drover.Token](a.exits(0, "token", "list", "--json"))[0].ID))
	assert.Contains(f, stream.ends(2).stderr.String(), "revoked")
	assert.Equal(f, drover.OutcomeHalted, a.message(4, "wait", string(theirs.ID)).Outcome)

	assert.Equal(f, drover.SessionClosed, c.session("close", "s").State)
	c.saveTrail("s")
	assert.Equal(f, c.read("key"), a.saveAudit("key", "key"))
	c.verifyTrail(0)
	assert.Contains(f, strings.Join(a.prune("--older-than", "1ms", "--idle").Sessions, " "), "first", "s second")
}

func TestFleetHoldsBudgetsAndTellsOnceForAll(t *testing.T) {
	f := newFleet(t)
	mat := f.doormat()
	settings := fmt.Sprintf("%sbudget.day.max_cost = 1\nnotify.hook = { kind = 'ntfy', url = %q, on = ['finished'] }", quickContinues, mat.URL+"/topic")
	a, b, c := f.add("a", settings), f.add("b", settings), f.add("c", settings)
	d := a.addDiscord()
	_, bridge, _ := strings.Cut(a.read(filepath.Join(a.home, "config.toml")), "[discord]")
	b.configure(b.read(filepath.Join(b.home, "config.toml")) + "[discord]" + bridge)
	a.serve()
	d.AwaitBot()
	b.serve()
	c.serve()

	limited := a.sends(a, "limited", "!limit 100h\n!say over")
	c.sees("limited", `"class":"usage_limit"`)
	held := b.sends(b, "held", "!say free")
	assert.Equal(f, drover.AdmissionAccountHeld, held.AdmissionReason)
	c.exits(0, "resume", "--account", "scripted")
	assert.Equal(f, []string{"over", "free"}, []string{c.message(0, "wait", string(limited.ID)).Text, c.message(0, "wait", string(held.ID)).Text})

	// The bridge passes to b, which has the thread's session stay on a.
	task := d.task("!say one")
	f.eventually(patience, "the answer is posted", func() bool { return len(task.Thread().Posts()) > 0 })
	a.end(syscall.SIGTERM)
	reply := task.Thread().Say(chatOwner, "!say two")
	assert.Contains(f, reply.AwaitReply().Text, "host a is away")
	a.serve()
	f.eventually(patience, "the answer is posted", func() bool { return len(task.Thread().Posts()) > 2 })
	assert.Equal(f, []string{"one", reply.AwaitReply().Text, "two"}, task.Thread().Posts())

	a.exits(0, "wait", string(a.sends(b, "spender", "!usage 0 0.6").ID))
	a.exits(4, "wait", string(a.sends(c, "last", "!usage 0 0.6\n!hang").ID))
	assert.Equal(f, drover.AdmissionBudgetSpent, a.message(3, "send", "hi").AdmissionReason)

	f.eventually(patience, "the outbox is empty", func() bool {
		return f.server.Count(f.database, `SELECT count(*) FROM outbox WHERE state <> 'sent'`) == 0
	})
	assert.Equal(f, 5, len(mat.mail))
	c.reconfigure("budget.day.max_cost = 1", "budget.day.max_cost = 2")
	a.awaitWarning("Hosts a and c differ in their daily budget for account scripted")
}

func TestFleetWorkWaitsForItsHostUntilThatIsRetired(t *testing.T) {
	f, a, b, c := newTrio(t, quickContinues+"max_parallel = 3", "--lease", "8s")
	begun := a.sends(b, "begun", "!say half\n!hang")
	a.sees("begun", "half")
	late := a.message(0, "send", "-s", "begun", "--deadline", "12s", "too late")
	a.refuses(2, []string{"host", "retire", "b"}, "Host b is up")

	// This agent never gets as far as a prompt, so its work is free to move.
	b.reconfigure(`exec \"$@\"`, "touch starting; sleep 600")
	unsent := b.message(0, "send", "-s", "unsent", "!say moved")
	f.awaitFile("starting")
	b.signal(syscall.SIGSTOP)
	queued := a.start("send", "-s", "begun", "--json", "queued")
	moved := a.message(0, "wait", string(unsent.ID))
	assert.Equal(f, []any{"moved", true, 0}, []any{moved.Text, moved.Host != "b", len(b.agentProcesses())})

	waits := c.session("status", "begun")
	assert.Equal(f, []any{"b", drover.SessionWaiting, drover.WaitHostAway}, []any{waits.Host, waits.State, waits.Wait.Cause})
	assert.Contains(f, c.exits(0, "host", "list").stdout.String(), "away", "drover host retire b")
	assert.Equal(f, drover.OutcomeHalted, c.message(4, "wait", string(late.ID)).Outcome)
	behind := decode[drover.Message](queued.ends(0))

	picky := a.sends(b, "picky", "only there")
	assert.Contains(f, c.exits(0, "host", "retire", "b").stdout.String(), "retired")
	assert.Contains(f, string(a.message(1, "wait", string(begun.ID)).StopDetail), "its host b was retired")
	assert.Equal(f, drover.OutcomeRejected, a.message(3, "wait", string(behind.ID)).Outcome)
	assert.Contains(f, string(a.message(3, "wait", string(picky.ID)).Reason), "no host with host=b")

	// It wakes as a stale owner, and can only join afresh.
	b.signal(syscall.SIGCONT)
	a.awaitState(b, drover.HostUp)
	assert.Equal(f, drover.SessionClosed, a.session("status", "begun").State)
	assert.Equal(f, []any{[]string{"!say half"}, false}, []any{b.received(), f.exists("twins")})
}

func TestFleetHaltsTheWorkOfATokenThatADeadHostNeverKnewWasRevoked(t *testing.T) {
	f := newFleet(t)
	a, b := f.add("a", quickContinues, "--listen", "127.0.0.1:0").serve(), f.add("b", quickContinues, "--lease", "6s").serve()
	token := decode[drover.Token](a.exits(0, "token", "create", "mate", "--scope", "read,send", "--json"))
	theirs := a.elsewhere(a.daemon().URL, token.Secret).message(0, "send", "-s", "s", "--label", "host=b", "!say theirs\n!hang")
	a.sees("s", "theirs")
	b.end(syscall.SIGKILL)
	a.exits(0, "token", "revoke", string(token.ID)) // Its lease still lasts.
	assert.Contains(f, string(a.message(4, "wait", string(theirs.ID)).StopDetail), "token that sent it was revoked")
}

func TestFleetAcknowledgesNothingWhileTheDatabaseIsAway(t *testing.T) {
	f := newFleet(t)
	a := f.add("a", quickContinues, "--lease", "6s").serve()
	run := a.start("run", "--id", "first", "-s", "s", "!run touch begun\n!say half\n!hang\n!say whole", "--policy", "open")
	f.awaitFile("begun")
	a.sees("s", "half")

	f.server.Stop()
	assert.Contains(f, a.exits(3, "send", "--id", "later", "hi").stderr.String(), "cannot reach the fleet's database")
	a.allEnd(patience, a.agentProcesses())
	assert.Contains(f, a.exits(3, "send", "--id", "later", "hi").stderr.String(), "cannot reach the fleet's database")
	assert.Equal(f, "a", a.daemon().Host)
	assert.Contains(f, a.exits(1, "doctor").stdout.String(), "cannot reach the fleet's database")
	wait := a.start("wait", "first")
	wait.await(wait.stderr, "keeps trying")

	f.server.Resume()
	wait.ends(0)
	assert.Contains(f, run.ends(0).stdout.String(), "whole")
	a.exits(0, "run", "--id", "later", "hi")
	assert.Equal(f, []string{"!run touch begun", "continue", "hi"}, a.received())
}

func TestFleetScheduleOutlastsOneHostsBrokenConfig(t *testing.T) {
	f := newFleet(t)
	a, b := f.add("a", "").serve(), f.add("b", "").serve()
	b.configure("no such key = 1")
	a.exits(0, "schedule", "add", "chore", "--at", "2s", "chore")
	// Only the host that cannot fire it is there as the slot comes.
	a.signal(syscall.SIGSTOP)
	b.awaitSchedule("chore", "the slot has come", func(s drover.Schedule) bool { return time.Since(*s.At) > 300*time.Millisecond })
	a.signal(syscall.SIGCONT)
	a.eventually(30*time.Second, "it runs at its first try", func() bool { return len(a.received()) == 1 })
}
