package hook

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/proc"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

type call struct {
	input  string
	answer func(any)
}

func TestTheHookSucceedsOnlyWithAnAnswer(t *testing.T) {
	server, err := Listen(proc.Spec{}, func(input []byte, answer func(any)) (call, bool) {
		return call{string(input), answer}, string(input) != "garbage"
	})
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		first := <-server.Calls
		first.answer(first.input)
		first.answer("second thoughts")
		<-server.Calls
		server.Close()
	}()
	for _, step := range []struct{ input, want string }{
		{"", "{}\n"},
		{"echo", "\"echo\"\n"},
		{"garbage", ""},
		{"left waiting", ""},
		{"after the close", ""},
	} {
		hook := exec.CommandContext(t.Context(), server.Command[0], server.Command[1:]...)
		hook.Stdin = strings.NewReader(step.input)
		if output, err := hook.Output(); string(output) != step.want || (err == nil) != (step.want != "") {
			t.Errorf("%q gave %q and %v", step.input, output, err)
		}
	}
}
