package proc

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/family"
)

func TestStdinReachesStdout(t *testing.T) {
	p := start(t, shell(t.TempDir(), "cat"))
	_, err := io.WriteString(p.Stdin, "hello\n")
	assert.NoError(t, err)
	assert.NoError(t, p.Stdin.Close())
	if got := readAll(t, p.Stdout); got != "hello\n" {
		t.Errorf("stdout is %q", got)
	}
	if exit := p.Wait(); exit != (Exit{}) {
		t.Errorf("exit is %#v", exit)
	}
}

func TestOutputOutlastsWait(t *testing.T) {
	p := start(t, shell(t.TempDir(), "printf %8000s last; exit 3"))
	var waiters sync.WaitGroup
	for range 3 {
		waiters.Go(func() {
			if exit := p.Wait(); exit.Code != 3 {
				t.Errorf("exit is %#v", exit)
			}
			p.End()
		})
	}
	waiters.Wait()
	if got := readAll(t, p.Stdout); len(got) != 8000 || !strings.HasSuffix(got, "last") {
		t.Errorf("stdout has %d bytes", len(got))
	}
}

func TestOutputEndsThoughAWriterRemains(t *testing.T) {
	r, w, err := os.Pipe()
	assert.NoError(t, err)
	defer w.Close()
	_, err = w.WriteString("tail")
	assert.NoError(t, err)
	o := &output{pipe: r}
	o.finish()
	if got := readAll(t, o); got != "tail" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheAgentHoldsItsPipes(t *testing.T) {
	p := start(t, shell(t.TempDir(), "exec <&- >&-; exec sleep 60"))
	readAll(t, p.Stdout)
	if _, err := p.Stdin.Write(make([]byte, 2*largestPipe)); err == nil {
		t.Error("a write to a closed stdin succeeded")
	}
	p.End()
	if exit := p.Wait(); exit.Signal != syscall.SIGTERM {
		t.Errorf("exit is %#v", exit)
	}
}

func TestStderrKeepsOnlyItsEnd(t *testing.T) {
	exit := start(t, shell(t.TempDir(), "yes noise | head -n 2000000 >&2; echo the cause >&2; exit 1")).Wait()
	want := "exit status 1: noise noise noise noise the cause"
	if len(exit.Stderr) != tailBytes || exit.String() != want {
		t.Errorf("got %q from %d bytes, want %q", exit, len(exit.Stderr), want)
	}
}

func TestEnvironmentArrivesExactly(t *testing.T) {
	p := start(t, Spec{
		Command: []string{"/usr/bin/env"},
		Dir:     t.TempDir(),
		// A Go program that was given this GOMEMLIMIT would not start.
		Env: []string{"A=early", family.MarkVariable + "=inherited", "GOMEMLIMIT=nonsense", "B=\xff=", "A=late"},
	})
	want := []string{"GOMEMLIMIT=nonsense", "B=\xff=", "A=late", family.MarkVariable + "=" + p.mark}
	if diff := cmp.Diff(want, slices.Collect(strings.FieldsSeq(readAll(t, p.Stdout)))); diff != "" {
		t.Error(diff)
	}
}

func TestExitString(t *testing.T) {
	for want, exit := range map[string]Exit{
		"exit status 0":                       {},
		"killed by SIGKILL":                   {Code: -1, Signal: syscall.SIGKILL},
		"killed by signal 40":                 {Code: -1, Signal: 40},
		"lost its keeper (killed by SIGKILL)": {Code: -1, Signal: syscall.SIGKILL, KeeperLost: true},
		"exit status 1: error: no key":        {Code: 1, Stderr: "\x1b[31merror\x1b[0m:\r\n\n  no\a key\n"},
		"exit status 1: short":                {Code: 1, Stderr: strings.Repeat("x", 999) + "\nshort"},

		"exit status 1: " + strings.Repeat("é", summaryChars-1) + "…": {Code: 1, Stderr: strings.Repeat("é", 999)},
		"no exit status, leaving a process that could not be ended":   {Code: -1, Survivors: true},
	} {
		if got := exit.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
