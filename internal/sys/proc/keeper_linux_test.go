package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/family"
)

var (
	allTools = slices.Concat(markedTools, elusiveTools)
	// allAtOnce says "ready" when each of markedTools has.
	allAtOnce = func() string {
		var script strings.Builder
		for _, tool := range markedTools {
			script.WriteString(tool.script + "\n")
		}
		return fmt.Sprintf("{ %s} | { head -n %d >/dev/null; echo ready; } &", &script, len(markedTools))
	}()
	plainTool = markedTools[0].script
)

func TestEndLeavesNothing(t *testing.T) {
	forEach(t, allTools, func(s scene, tool string) {
		p := s.start(tool, nil)
		p.End()
		p.End()
		if exit := p.Wait(); exit.Signal != syscall.SIGTERM || exit.KeeperLost || exit.Survivors {
			s.Errorf("exit is %#v", exit)
		}
		s.wantGone()
	})
}

func TestAgentsExitLeavesNothing(t *testing.T) {
	s := newScene(t)
	p := s.start(allAtOnce, nil)
	_, err := io.WriteString(p.Stdin, "\n")
	assert.NoError(t, err)
	if exit := p.Wait(); exit.Code != 0 {
		t.Errorf("exit is %#v", exit)
	}
	s.wantGone()
}

func TestKeepersSIGTERMLeavesNothing(t *testing.T) {
	s := newScene(t)
	p := s.start(allAtOnce, nil)
	assert.NoError(t, p.keeper.Process.Signal(syscall.SIGTERM))
	if exit := p.Wait(); exit.KeeperLost {
		t.Errorf("exit is %#v", exit)
	}
	s.wantGone()
}

func TestOwnersDeathLeavesNothing(t *testing.T) {
	s := newScene(t)
	s.bystander()
	owner, _ := s.startOwner(allAtOnce)
	kill(owner)
	s.awaitGone()
}

func TestKeepersDeathLeavesNothing(t *testing.T) {
	unmarked := tool{"unmarked, in the keeper's session", `(env -i sh -c 'sleep 60 & echo ready' &) &`}
	forEach(t, []tool{{"marked", allAtOnce}, unmarked}, func(s scene, tool string) {
		tracker := s.openTracker()
		s.bystander(family.MarkVariable + "=" + tracker.newMark())
		p := s.start(tool, tracker)
		assert.NoError(s.T, p.keeper.Process.Kill())
		if exit := p.Wait(); !exit.KeeperLost || exit.Signal != syscall.SIGKILL || exit.Survivors {
			s.Errorf("exit is %#v", exit)
		}
		s.wantGone()
	})
}

func TestAgentHasTimeToCleanUp(t *testing.T) {
	s := newScene(t)
	p := s.start(`trap 'sleep 0.1 && echo saved; exit 143' TERM; sleep 60 & echo ready; wait`, nil)
	p.End()
	if exit, out := p.Wait(), readAll(t, p.Stdout); exit.Code != 143 || out != "saved\n" {
		t.Errorf("got %q and %#v", out, exit)
	}
}

func TestDeafAgentIsKilled(t *testing.T) {
	s := newScene(t)
	p := s.start(`trap '' TERM; echo ready`, nil)
	p.End()
	if exit := p.Wait(); exit.String() != "killed by SIGKILL" {
		t.Errorf("exit is %q", exit)
	}
}

func TestEndWakesAStoppedKeeper(t *testing.T) {
	s := newScene(t)
	p := s.start(plainTool, nil)
	assert.NoError(t, p.keeper.Process.Signal(syscall.SIGSTOP))
	p.End()
	if exit := p.Wait(); exit.KeeperLost {
		t.Errorf("exit is %#v", exit)
	}
}

func TestAgentsGroupExcludesTheKeeper(t *testing.T) {
	if exit := start(t, shell(t.TempDir(), "kill -KILL 0")).Wait(); exit.String() != "killed by SIGKILL" {
		t.Errorf("exit is %q", exit)
	}
}

func TestAgentInheritsNoFileOfTheKeeper(t *testing.T) {
	s := newScene(t)
	spec := shell(s.dir, "ls /proc/$$/fd; :")
	spec.Tracker = s.openTracker()
	// Whatever started this test may have left files open, which any child inherits.
	plain := exec.Command(spec.Command[0], spec.Command[1:]...)
	plain.ExtraFiles = []*os.File{nil} // The keeper's socket displaces a file 3.
	want, err := plain.Output()
	assert.NoError(t, err)
	if got := readAll(t, start(t, spec).Stdout); got != string(want) {
		t.Errorf("the agent has files %q, want %q", got, want)
	}
}

func TestKeeperShowsItsNameAndNoSecret(t *testing.T) {
	spec := shell(t.TempDir(), "cd /proc/$PPID; cat cmdline comm environ")
	spec.Env = append(spec.Env, "KEY=secret")
	got := readAll(t, start(t, spec).Stdout)
	if !strings.HasPrefix(got, "drover\x00keeper\x00drover keeper\n") || strings.Contains(got, "secret") {
		t.Errorf("the keeper shows %q", got)
	}
}

func TestNoFileLeaks(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/broken", "\x01", 0o700)
	openFiles := func() int {
		read := start(t, shell(dir, "echo"))
		read.Wait()
		readAll(t, read.Stdout)
		unread := start(t, shell(dir, "yes"))
		unread.Close()
		unread.Wait()
		if _, err := Start(Spec{Command: []string{"./broken"}, Dir: dir}); err == nil {
			t.Fatal("a broken program started")
		}
		files, err := os.ReadDir("/proc/self/fd")
		assert.NoError(t, err)
		return len(files)
	}
	if before, after := openFiles(), openFiles(); after > before {
		t.Errorf("%d open files became %d", before, after)
	}
}

func TestReusedPidIsNotSignalled(t *testing.T) {
	earlier := newScene(t).bystander()
	earlier.Born--
	earlier.Signal(syscall.SIGKILL)
}
