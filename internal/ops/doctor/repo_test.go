package doctor

import (
	"fmt"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestTheProgramsOfACheckAreLookedUp(t *testing.T) {
	dir, env := t.TempDir(), []string{"PATH=/usr/bin:/bin"}
	for command, want := range map[string]string{
		"":                              "<nil>",
		"CI=1 sh -c absent > out; exit": "<nil>",
		"true && ./built":               "<nil>",
		"absent || true":                "<nil>",
		"cd sub && absent":              "<nil>",
		"export PATH=bin; absent":       "<nil>",
		"f() { true; }; f":              "<nil>",
		"true | cat && absent test":     `runs "absent"`,
		"./check":                       `runs "./check"`,
		"echo 'a":                       "not a valid shell command",
	} {
		assert.Contains(t, command+": "+fmt.Sprint(findPrograms(t.Context(), command, false, dir, env)), want)
	}
	assert.NoError(t, findPrograms(t.Context(), ".venv/bin/python", true, dir, env))
}
