package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc"
)

const (
	olderID = "aaaa1111-0000-4000-8000-000000000000"
	newerID = "aaaa2222-0000-4000-8000-000000000000"
	clearID = "cccc3333-0000-4000-8000-000000000000"
)

// standInInterface says how it was started, outlives its command, and ends at a line.
const standInInterface = `#!/bin/sh
trap '' TERM HUP
echo "$$ $PPID" > pids
echo "<$* in $PWD with $CLAUDE_CONFIG_DIR$DROVER_SESSION>"
read -r line < "$HOME/leave"
`

// A visitor has Claude Code's files, and a stand-in for its interface.
type visitor struct{ *user }

func newVisitor(t *testing.T) visitor {
	v := visitor{newUser(t)}
	v.program = plainBinary()
	v.env = append(v.env, "CLAUDE_CONFIG_DIR="+v.box.ClaudeConfig())
	assert.NoError(v, os.WriteFile(filepath.Join(v.box.Bin, "claude"), []byte(standInInterface), 0o700))
	assert.NoError(v, syscall.Mkfifo(filepath.Join(v.box.Home, "leave"), 0o600))
	assert.NoError(v, os.MkdirAll(filepath.Join(v.box.ClaudeConfig(), "projects", "p"), 0o700))
	assert.NoError(v, os.Mkdir(filepath.Join(v.box.ClaudeConfig(), "sessions"), 0o700))
	return v
}

// began writes a transcript whose one prompt has an id of a version.
func (v visitor) began(id, dir, prompt string, version int, age time.Duration) {
	path := filepath.Join(v.box.ClaudeConfig(), "projects", "p", id+".jsonl")
	v.write(path, fmt.Sprintf(`{"type":"user","uuid":"00000000-0000-%d000-8000-000000000000","cwd":%q,"message":{"content":"%s"}}`, version, dir, prompt))
	assert.NoError(v, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

func (v visitor) registers(pid int, born int64, id string) {
	v.write(filepath.Join(v.box.ClaudeConfig(), "sessions", fmt.Sprint(pid, ".json")), fmt.Sprintf(`{"pid":%d,"sessionId":%q,"procStart":"%d"}`, pid, id, born))
}

// pids returns those of the open interface and of its `drover attach`.
func (v visitor) pids() (iface, attach int) {
	_, err := fmt.Sscan(v.read("pids"), &iface, &attach)
	assert.NoError(v, err)
	process, err := os.FindProcess(iface) // Its handle cannot come to mean another.
	assert.NoError(v, err)
	v.Cleanup(func() { _ = process.Kill() })
	return iface, attach
}

func (v visitor) leaves() { v.write(filepath.Join(v.box.Home, "leave"), "\n") }

func TestHandoverAdoptsOnlyWhatItMay(t *testing.T) {
	v := newVisitor(t)
	assert.Contains(v, v.exits(2, "adopt", "--last").stderr.String(), "no conversation was begun by hand")
	v.began(olderID, v.box.Work, "the older", 4, 3*time.Hour)
	v.began(newerID, v.box.Work, `the newer \u001b[2J`, 4, time.Hour)
	v.began("bbbb0000-0000-4000-8000-000000000000", v.box.Work, "by drover", 5, 0)
	v.began("dddd0000-0000-4000-8000-000000000000", filepath.Join(v.box.Work, "gone"), "elsewhere", 4, 0)
	born, _ := proc.Born(os.Getpid())
	v.registers(os.Getpid(), born, newerID)

	listing := v.exits(0, "adopt").stdout.String()
	assert.Contains(v, listing, "aaaa1111-0000  claude  3 h", "the older", "open in Claude Code (pid "+strconv.Itoa(os.Getpid()))
	assert.Equal(v, 4, strings.Count(listing, "\n"))
	assert.Equal(v, false, strings.Contains(listing, "\x1b"))
	assert.Equal(v, 3, len(decode[[]drover.Conversation](v.exits(0, "adopt", "--all", "--json"))))
	for command, want := range map[string]string{
		"--last":          fmt.Sprintf("Claude Code (pid %d) has conversation %s open", os.Getpid(), newerID),
		"dddd":            "name another with -C",
		"aaaa1 -a gemini": "only those of Claude Code and Codex",
		"aaaa1 two words": "put the prompt in quotes",
		"-s s":            "no conversation was named",
	} {
		assert.Contains(v, v.exits(2, append([]string{"adopt"}, strings.Fields(command)...)...).stderr.String(), want)
	}
	assert.Equal(v, 0, len(decode[drover.Status](v.exits(0, "status", "--json")).Sessions))

	v.registers(os.Getpid(), born-1, newerID) // Its pid is another process's by now.
	assert.Equal(v, "s\n", v.exits(0, "adopt", "--last", "-s", "s").stdout.String())
	assert.Contains(v, v.exits(2, "adopt", "--last").stderr.String(), "Session s has conversation "+newerID)
	v.exits(0, "close", "s")
	assert.Contains(v, v.exits(0, "adopt", "--last").stdout.String(), "newer-")
	assert.Equal(v, v.box.Work, decode[drover.Session](v.exits(0, "adopt", "dddd", "-C", ".", "--json")).Dir)
}

func TestHandoverLastsAsLongAsTheInterface(t *testing.T) {
	v := newVisitor(t)
	v.began(olderID, v.box.Work, "hello", 4, 0)
	v.exits(0, "adopt", "--last", "-s", "s")
	opening := fmt.Sprintf("<--resume %s in %s with %s>", olderID, v.box.Work, v.box.ClaudeConfig())
	v.env = append(v.env, "CLAUDE_CONFIG_DIR=/another", "DROVER_SESSION=inherited")

	v.attaches("s").Await(opening)
	_, attach := v.pids()
	assert.NoError(v, syscall.Kill(attach, syscall.SIGKILL))
	v.eventually(patience, "the command is gone", func() bool { _, alive := proc.Born(attach); return !alive })
	second := v.attaches("s")
	second.Await("attached already")
	assert.Equal(v, 2, second.AwaitExit())
	assert.Equal(v, true, v.isAttached("s"))
	v.leaves()
	v.eventually(patience, "the session goes on", func() bool { return !v.isAttached("s") })

	// The person clears the conversation, and leaves while no daemon runs.
	last := v.attaches("s")
	last.Await(opening)
	iface, _ := v.pids()
	v.exits(0, "daemon", "stop")
	born, _ := proc.Born(iface)
	v.registers(iface, born, clearID)
	v.began(clearID, v.box.Work, "afresh", 4, 0)
	visits := func() []string { paths, _ := filepath.Glob(filepath.Join(v.home, "attached", "*")); return paths }
	v.eventually(patience, "it is noticed", func() bool { return strings.Contains(v.read(visits()[0]), clearID) })
	v.leaves()
	last.Await("goes on after `drover daemon start`")
	assert.Equal(v, 0, last.AwaitExit())
	v.eventually(patience, "the session goes on", func() bool { return !v.isAttached("s") && len(visits()) == 0 })
	assert.Equal(v, drover.OptionalText(clearID), decode[drover.Session](v.exits(0, "status", "s", "--json")).Conversation)
}

func TestHandoverRefusesToAttachWithACause(t *testing.T) {
	v := newVisitor(t)
	v.useScripted("")
	v.began(olderID, v.box.Work, "hello", 4, 0)
	v.exits(0, "adopt", "--last", "-s", "held")
	born, _ := proc.Born(os.Getpid())
	v.registers(os.Getpid(), born, olderID)
	v.exits(0, "run", "-a", "scripted", "-s", "plain", "hello")
	for name, want := range map[string]string{
		"held": fmt.Sprintf("Claude Code (pid %d) has the conversation open", os.Getpid()), "plain": "has no interface", "absent": "There is no session",
	} {
		refused := v.attaches(name)
		refused.Await(want)
		assert.Equal(v, 2, refused.AwaitExit())
	}
	assert.Equal(v, false, v.isAttached("held"))
	assert.Equal(v, false, strings.Contains(v.exits(0, "log", "plain").stdout.String(), "Attached"))
	// Nor does drover's own agent join the one that holds it.
	assert.Contains(v, v.exits(3, "run", "-s", "held", "hello").stderr.String(), fmt.Sprintf("Claude Code (pid %d) has it open", os.Getpid()))

	assert.Contains(v, v.exits(2, "attach", "held").stderr.String(), "needs a terminal")
	assert.Contains(v, v.with("DROVER_URL=http://127.0.0.1:1").exits(2, "attach", "held").stderr.String(), "cannot work over DROVER_URL")
}

func TestHandoverKeepsToAnAccountsFolder(t *testing.T) {
	v := newVisitor(t)
	v.began(olderID, v.box.Work, "hello", 4, 0)
	v.env = v.box.Env()
	v.configure(fmt.Sprintf("accounts.work.config_dir = %q\nagents.mine = { kind = 'claude', account = 'work', command = ['claude', '--own'] }", v.box.ClaudeConfig()))
	v.exits(2, "adopt", "--last", "-a", "claude")
	assert.Equal(v, "mine", decode[drover.Session](v.exits(0, "adopt", "--last", "-s", "s", "--json")).Agent)

	attached := v.attaches("s")
	attached.Await(fmt.Sprintf("<--own --resume %s in %s with %s>", olderID, v.box.Work, v.box.ClaudeConfig()))
	v.leaves()
	attached.Await("Session s is drover's again")
}
