package gate

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/home"
)

type faultyWorld struct {
	policy.World
	fail func() error
}

func (w faultyWorld) Link(string) (string, bool, error) { return "", false, w.fail() }

func TestFaultsDeny(t *testing.T) {
	stuck, late := make(chan struct{}), make(chan time.Time)
	defer close(stuck)
	close(late)
	ask := func(deadline chan time.Time, question func()) error {
		_, err := inTime(deadline, func() (int, error) { question(); return 0, nil })
		return err
	}
	for cause, fail := range map[string]func() error{
		"bad disk":       func() error { return errors.New("bad disk") },
		"a bug":          func() error { panic("a bug") },
		"a bug aside":    func() error { return ask(nil, func() { panic("a bug aside") }) },
		"did not answer": func() error { return ask(late, func() { <-stuck }) },
	} {
		g := New(home.Home{Dir: t.TempDir()}, t.TempDir(), nil)
		g.world = faultyWorld{fail: fail}
		workspace, _ := policy.BuiltIn("workspace")
		v := g.Decide(workspace, tool.Call{Kind: drover.ToolRead, Paths: []string{"a"}})
		if v.Action != drover.ActionDeny || !v.Unsure || !strings.Contains(v.Reason, cause) {
			t.Errorf("%s: got %+v", cause, v)
		}
	}
}
