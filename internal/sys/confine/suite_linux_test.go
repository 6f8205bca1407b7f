package confine_test

import (
	"cmp"
	"encoding/base64"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	confinement "github.com/drover-sh/drover/internal/sys/sandbox"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

const (
	// stage is covered by a disk that only the suite sees. A home in a temp folder would prove less.
	stage  = "/srv"
	goSeed = stage + "/go-build"
	nobody = 65534
	// userVariable marks the copy of the test binary that runs the cells as one user.
	userVariable = "TEST_CONFINEMENT_USER"
)

func TestMain(m *testing.M) {
	if os.Getenv(userVariable) != "" {
		syscall.Exit(m.Run()) // Under the race detector os.Exit lingers for a second.
	}
	os.Exit(sandbox.Isolate(m))
}

// A cell is a mechanism, with no more than a version of Landlock.
type cell struct {
	name string
	kind drover.Sandbox
	abi  int
}

// cells begin with the control, in which every harm must succeed.
var cells = []cell{
	{"none", drover.SandboxNone, 0},
	{"namespaces", drover.SandboxNamespaces, math.MaxInt},
	{"namespaces-alone", drover.SandboxNamespaces, 0},
	{"landlock-lowest", drover.SandboxLandlock, confinement.LowestABI},
	{"landlock-newest", drover.SandboxLandlock, math.MaxInt},
}

// TestConfinement has subtests that are named USER/CELL/PART.
func TestConfinement(t *testing.T) {
	if user := os.Getenv(userVariable); user != "" {
		t.Run(user, runCells)
		return
	}
	path := setStage(t)
	for _, user := range []string{"root", "ordinary"} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("/proc/self/exe", "-test.run="+flag.Lookup("test.run").Value.String(), fmt.Sprint("-test.v=", testing.Verbose()))
			if !strings.Contains(cmd.Args[1], "/") {
				cmd.Args[1] = "-test.run=^TestConfinement$"
			}
			cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{userVariable + "=" + user, "PATH=" + path, testtool.SkipVariable + "=" + os.Getenv(testtool.SkipVariable)}, become(user == "root")
			output, err := cmd.CombinedOutput()
			if t.Logf("\n%s", output); err != nil {
				t.Error(err)
			}
		})
	}
}

func runCells(t *testing.T) {
	for _, c := range cells {
		t.Run(c.name, func(t *testing.T) {
			m, err := confinement.Choose(drover.SandboxNone)
			if c.kind != drover.SandboxNone {
				m, err = confinement.Try(c.kind, c.abi)
			}
			if err != nil {
				testtool.CannotRun(t, fmt.Sprintf("%s does not work here: %v", c.kind, err))
			}
			t.Logf("user %d, %#v", os.Geteuid(), m)
			part := func(name string, test func(*world)) { t.Run(name, func(t *testing.T) { test(newWorld(t, m)) }) }
			part("harms", testHarms)
			part("worktree", testWorktree)
			part("own-git", testOwnGit)
			part("hosts", testHosts)
			if c.kind == drover.SandboxNone {
				return
			}
			part("opened", testOpened)
			part("hints", testHints)
			part("git", testGit)
			part("system", testSystem)
			part("postgres", testPostgres)
			for _, p := range projects {
				part(p.name, p.test)
			}
		})
	}
}

// become makes a process root, or an ordinary user without capabilities. An
// ordinary user can be root only in a user namespace, which has no other users.
func become(root bool) *syscall.SysProcAttr {
	attr, uid, gid := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}, os.Geteuid(), os.Getegid()
	switch {
	case uid != 0:
		attr.Cloneflags = syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: gid, Size: 1}}
		if !root {
			attr.UidMappings[0].ContainerID, attr.GidMappings[0].ContainerID = uid, gid
		}
	case !root:
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attr
}

// setStage gives the suite folders of its own, with the toolchains where any user can reach them. It returns their PATH.
func setStage(t *testing.T) string {
	ask := func(command ...string) string {
		output, _ := exec.Command(command[0], command[1:]...).Output() // The part that needs a tool says that it is missing.
		return strings.TrimSpace(string(output))
	}
	toolchains := []string{ask("go", "env", "GOROOT"), ask("rustc", "--print", "sysroot"), ask("node", "-p", "path.resolve(process.execPath, '../..')")}
	if _, err := os.Stat(testtool.Path("conda")); err == nil {
		toolchains = append(toolchains, testtool.Path("conda"))
	}
	disk := func(dir string) {
		sandbox.SmallDisk(t, dir, 1<<30)
		assert.NoError(t, unix.Chmod(dir, 0o1777))
	}
	disk(stage)
	var path []string
	for i, dir := range toolchains {
		if dir != "" && !pathutil.Within(dir, "/usr") {
			reachable := fmt.Sprint(stage, "/toolchain", i)
			assert.NoError(t, cmp.Or(os.Mkdir(reachable, 0o755), unix.Mount(dir, reachable, "", unix.MS_BIND|unix.MS_REC, "")))
			dir = reachable
		}
		if dir != "" && dir != "/usr" {
			path = append(path, dir+"/bin")
		}
	}
	seedGoCache(t, filepath.Join(toolchains[0], "bin/go"))
	disk("/tmp")
	databases, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	return strings.Join(append(append(path, "/usr/bin", "/bin"), databases...), ":")
}

// seedGoCache copies what a test needs of the standard library from this machine's
// cache, since compiling that would cost each cell more than all else together.
func seedGoCache(t *testing.T, program string) {
	list := exec.Command(program, "list", "-export", "-deps", "-f", "{{.BuildID}} {{.Export}}", "testing", "testing/internal/testdeps")
	list.Dir, list.Env = "/", append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=")
	output, err := list.Output()
	assert.NoError(t, err)
	assert.NoError(t, os.Mkdir(goSeed, 0o755))
	for line := range strings.Lines(string(output)) {
		// A build ID begins as the name of the cache's entry does.
		id, archive, _ := strings.Cut(strings.TrimSpace(line), " ")
		id, _, _ = strings.Cut(id, "/")
		action, err := base64.RawURLEncoding.DecodeString(id)
		if assert.NoError(t, err); archive == "" {
			continue
		}
		entries, _ := filepath.Glob(fmt.Sprintf("%s/%.1x/%[2]x*-a", filepath.Dir(filepath.Dir(archive)), action))
		for _, file := range append(entries, archive) {
			data, err := os.ReadFile(file)
			assert.NoError(t, cmp.Or(err, os.WriteFile(filepath.Join(goSeed, filepath.Base(file)), data, 0o644)))
		}
	}
}
