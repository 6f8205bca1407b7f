package terminal_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/e2e/terminal"
)

func TestProgramGetsTheKeysAndOnlyItsEnvironment(t *testing.T) {
	t.Setenv("SECRET", "inherited")
	box := sandbox.New(t)
	term := terminal.Start(t, box, box.Env("GIVEN=given"), "sh", "-c", `echo "in $PWD with $GIVEN$SECRET."; read -r line; echo "got <$line>"; read -r line; exit 3;`)
	term.Await("in " + box.Work + " with given.")
	term.Submit("-l Enter é;")
	if screen := term.Await("got <"); !strings.Contains(screen, "got <-l Enter é;>") {
		t.Errorf("the screen is:\n%s", screen)
	}
	term.Press("Enter")
	if code := term.AwaitExit(); code != 3 {
		t.Errorf("the exit code is %d, want 3", code)
	}
}
