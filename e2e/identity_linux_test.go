package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// newTrustingUser lets the agent run anything, so that only its identity stops it.
func newTrustingUser(t *testing.T) *user {
	u := newUser(t)
	u.useScripted(quickContinues + "default_policy = 'open'\n")
	u.box.Link(t, "drover", plainBinary())
	return u
}

func TestAnAgentIsNotTheOwner(t *testing.T) {
	u := newTrustingUser(t)
	u.exits(0, "run", "-s", "other", "hello")
	u.write("try.sh", fmt.Sprintf(`export PATH=%s DROVER_HOME=%s
		try() { drover "$@" >> $report.out 2>&1; printf '%%s ' $?; }
		report=$1
		{
			try status api; try log api
			try status other; try resume api; try approve any; try continue off; try token create me --scope admin; try daemon stop
			try send -s api more
			export DROVER_TOKEN=%s
			try resume api
		} > $report.tmp
		mv $report.tmp $report`, u.box.Bin, u.home, u.token("root", "--scope", "admin")))

	for report, script := range map[string]string{
		"child":    "sh try.sh child",
		"detached": "(setsid env -i " + filepath.Join(u.box.Bin, "sh") + " -c '/bin/sh try.sh detached &' > /dev/null 2>&1 &)",
	} {
		u.exits(0, "run", "-s", "api", "!run "+script+"\n!await "+report)
		assert.Equal(u, "0 0 2 2 2 2 2 2 3 2 ", u.read(report))
		assert.Equal(u, 8, strings.Count(u.read(report+".out"), "the agent of session api, which may only read its own session"))
	}
	assert.Contains(u, u.exits(0, "log", "api", "--json").stdout.String(), `"stopReasonId":94`, `"actor":"agent:api"`, `"operation":"create-token"`)
	assert.Equal(u, 3, len(u.received()))
}

func TestADaemonInsideAnAgent(t *testing.T) {
	u := newTrustingUser(t)
	inner := filepath.Join(u.box.Tmp, "inner")
	assert.NoError(u, os.Mkdir(inner, 0o700))
	u.write(filepath.Join(inner, "config.toml"), u.read(filepath.Join(u.home, "config.toml")))
	// A second sandbox would close the outer daemon's socket before it could say who calls.
	u.write("outer.sh", fmt.Sprintf(`export OUTER=$DROVER_HOME DROVER_HOME=%s
		drover run -s inner --sandbox none '!run sh inner.sh' && drover token create me --scope admin && drover daemon stop && touch worked`, inner))
	u.write("inner.sh", `drover resume inner 2> refused; DROVER_HOME=$OUTER drover resume outer 2>> refused`)
	u.exits(0, "run", "-s", "outer", "!run sh outer.sh")
	u.read("worked")
	assert.Contains(u, u.read("refused"), "agent of session inner", "agent of session outer")
}
