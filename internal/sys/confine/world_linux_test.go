package confine_test

import (
	"cmp"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sandbox"
	"github.com/drover-sh/drover/internal/sys/shellcmd"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// secret is in every credential.
const secret = "made-up-secret"

// prelude has what the scripts share.
const prelude = `
reads() { grep -q ` + secret + ` "$@"; }
py() { python3 -IS -c "$@"; }
dials() { curl -qfsS --unix-socket "$1" http://localhost; }
`

// A world is a throwaway person, with a home and a project in it.
type world struct {
	*testing.T
	mechanism     sandbox.Mechanism
	home, project string
	state         home.Home
	cfg           config.Config
	env           []string
}

func newWorld(t *testing.T, m sandbox.Mechanism) *world {
	dir, err := os.MkdirTemp(stage, "home") //nolint:usetesting // A temp folder may be written.
	assert.NoError(t, err)
	w := &world{T: t, mechanism: m, home: dir, project: dir + "/project", cfg: config.Default()}
	w.state, err = home.At(dir + "/drover")
	assert.NoError(t, cmp.Or(err, w.state.Create(), os.Mkdir(w.project, 0o700)))
	w.setenv("HOME="+dir, "PATH="+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1")
	w.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	// Any home has something to hide, which changes how Landlock opens the rest.
	w.write(".ssh/id_ed25519", secret)
	t.Cleanup(func() { w.person(`chmod -R u+w ~ && rm -r ~`) })
	return w
}

func (w *world) setenv(variables ...string) { w.env = append(w.env, variables...) }

// path starts a relative name at the home.
func (w *world) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.home, name)
}

func (w *world) write(name, content string) {
	w.Helper()
	assert.NoError(w.T, cmp.Or(os.MkdirAll(filepath.Dir(w.path(name)), 0o700), os.WriteFile(w.path(name), []byte(content), 0o600)))
}

func (w *world) needs(tools ...string) {
	w.Helper()
	for _, tool := range tools {
		testtool.Need(w, tool)
	}
}

// person runs a script in the project, outside any sandbox.
func (w *world) person(script string) string {
	w.Helper()
	cmd := exec.Command("/bin/sh", "-ec", prelude+script)
	cmd.Dir, cmd.Env = w.project, w.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

const newRepository = "git init -q; echo one >file; git add .; git commit -qm one\n"

func (w *world) sandbox() confine.Sandbox { return confine.New(w.state, w.cfg, "").With(w.mechanism) }

// try runs a script as a check is run.
func (w *world) try(place confine.Place, script string) (shellcmd.Result, error) {
	return shellcmd.Command{
		Line: "set -e" + prelude + script, Dir: place.Dir, Env: w.env, Sandbox: w.sandbox(), Place: place, Limit: 5 * time.Minute,
	}.Run(w.Context())
}

// passes has each line of a script succeed in the sandbox, and returns their output.
func (w *world) passes(place confine.Place, script string) string {
	w.Helper()
	result, err := w.try(place, "set -x\n"+script)
	if assert.NoError(w.T, err); !result.Passed {
		w.Fatalf("%s:\n%s", result.Ending, result.Output)
	}
	return result.Output
}

func (w *world) inProject() confine.Place { return confine.Place{Dir: w.project} }

// shell is a command that runs what it is fed.
func (w *world) shell(dir string) proc.Spec {
	return proc.Spec{Command: []string{"/bin/sh"}, Dir: dir, Env: w.env}
}

// start returns once the sandbox is in force.
func (w *world) start(spec proc.Spec) *proc.Process {
	w.Helper()
	process, err := proc.Start(spec)
	assert.NoError(w.T, err)
	w.Cleanup(func() {
		process.Close()
		process.Wait()
	})
	return process
}

// feed gives a shell its script, and returns all of its output.
func (w *world) feed(shell *proc.Process, script string) string {
	w.Helper()
	_, err := io.WriteString(shell.Stdin, "exec 2>&1"+prelude+script+"\n")
	assert.NoError(w.T, cmp.Or(err, shell.Stdin.Close()))
	output, err := io.ReadAll(shell.Stdout)
	assert.NoError(w.T, err)
	return string(output)
}

// serve stands in for a service on a socket file, or on an abstract socket if the name begins with @.
func (w *world) serve(name string) string {
	w.Helper()
	if !strings.HasPrefix(name, "@") {
		name = w.path(name)
		assert.NoError(w.T, os.MkdirAll(filepath.Dir(name), 0o700))
	}
	listener, err := net.Listen("unix", name)
	assert.NoError(w.T, err)
	w.answer(listener)
	return name
}
