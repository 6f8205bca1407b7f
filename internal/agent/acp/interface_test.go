package acp

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/proc"
)

func TestInterface(t *testing.T) {
	for _, c := range []struct {
		preset        Preset
		command, want string
	}{
		{Gemini, "npx gemini --acp --sandbox", "npx gemini --sandbox --resume=id --model=m"},
		{OpenCode, "opencode acp", "opencode --session=id --model=m"},
		{OpenCode, "wrapper", ""},
		{"", "other --acp", ""},
	} {
		spec, known := Adapter{Preset: c.preset}.Interface(proc.Spec{Command: strings.Fields(c.command)}, "id", "m")
		if got := strings.Join(spec.Command, " "); known != (c.want != "") || known && got != c.want {
			t.Errorf("%q gives %q, %t; want %q", c.command, got, known, c.want)
		}
	}
}
