package sandbox

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/sandbox/hosts"
)

func example(kind drover.Sandbox) *Profile {
	return &Profile{
		Mechanism: Mechanism{Kind: kind},
		Write:     []string{"/h/work", "/h/state/task"},
		Temp:      []string{"/tmp", "/h/state/tmp"},
		ReadOnly:  []string{"/h/work/.git/hooks", "/tmp/repo", "/h/state/borrowed"},
		Hidden:    []string{"/h/.ssh", "/h/state", "/h/.aws"},
		Read:      []string{"/h/.ssh/config", "/h/.aws", "/h/work/notes"},
		Closed:    []string{"/run/user", "/h/work/docker.sock"},
		Sockets:   []string{"/h/work", "/h/state/drover.sock"},
	}
}

func TestAccess(t *testing.T) {
	for _, c := range []struct {
		path                 string
		namespaces, landlock Access
	}{
		{"/etc/hosts", Readable, Readable},
		{"/h/work/a/b", Writable, Writable},
		{"/h/workshop", Readable, Readable},
		{"/h/work/notes", Writable, Writable},
		{"/h/work/.git/hooks/pre-commit", Readable, Writable},
		{"/tmp/file", Writable, Writable},
		{"/tmp/repo/file", Readable, Readable},
		{"/h/.ssh/key", Hidden, Hidden},
		{"/h/.ssh/config", Readable, Readable},
		{"/h/.aws/credentials", Readable, Readable},
		{"/h/state/task/file", Writable, Writable},
		{"/h/state/tmp", Hidden, Hidden},
		{"/h/state/borrowed", Hidden, Hidden},
		{"/run/user/bus", Closed, Readable},
	} {
		for kind, want := range map[drover.Sandbox]Access{drover.SandboxNamespaces: c.namespaces, drover.SandboxLandlock: c.landlock} {
			if got := example(kind).Access(c.path); got != want {
				t.Errorf("under %s the access at %s is %d, want %d", kind, c.path, got, want)
			}
		}
	}
}

func TestReaches(t *testing.T) {
	for socket, want := range map[string]bool{
		"/tmp/own": true, "/h/work/own": true, "/h/state/drover.sock": true,
		"/run/user/bus": false, "/h/work/docker.sock": false, "/h/.ssh/control": false, "/h/state/other.sock": false,
	} {
		if example(drover.SandboxLandlock).Reaches(socket) != want {
			t.Errorf("Reaches(%s) = %v", socket, !want)
		}
	}
}

func TestOnlyLandlockSplitsAFolder(t *testing.T) {
	if obstacle, whole := example(drover.SandboxLandlock).Whole("/tmp"); whole || obstacle != "/tmp/repo" {
		t.Errorf("under Landlock /tmp gives %q, %v", obstacle, whole)
	}
	if _, whole := example(drover.SandboxLandlock).Whole("/h/work"); !whole {
		t.Error("under Landlock the session's folder takes no new files")
	}
	if _, whole := example(drover.SandboxNamespaces).Whole("/tmp"); !whole {
		t.Error("under namespaces /tmp takes no new files")
	}
}

func TestSeatbelt(t *testing.T) {
	p := &Profile{
		Write: []string{`/w "x") (allow default) \ %s`, "/s/task"}, ReadOnly: []string{"/s/task/.git/hooks"}, Hidden: []string{"/s"},
		Closed: []string{"/docker.sock"}, Sockets: []string{"/s/drover.sock"},
	}
	const files = `(deny file-read-data file-write* (subpath "/s"))
(allow file-read-data (subpath "/s/drover.sock"))
(deny file-write* (subpath "/s/drover.sock"))
(allow file-read-data file-write* (subpath "/s/task"))
(allow file-read-data (subpath "/s/task/.git/hooks"))
(deny file-write* (subpath "/s/task/.git/hooks"))
(allow file-read-data file-write* (subpath "/w \"x\") (allow default) \\ %s"))
(deny file-write-unlink (literal "/s/task"))
(deny file-write-unlink (literal "/s/task/.git"))
`
	const sockets = `(deny network-outbound (remote unix-socket (subpath "/docker.sock")))
(deny network-outbound (remote unix-socket (subpath "/s")))
(allow network-outbound (remote unix-socket (subpath "/s/drover.sock")))
`
	if got := strings.TrimPrefix(p.Seatbelt(), seatbeltBase); got != files+sockets {
		t.Errorf("the profile ends in:\n%s", got)
	}
	p.Hosts = hosts.List{}
	if got := p.Seatbelt(); !slices.Contains(strings.Split(got, "\n"), "(deny network-outbound (remote ip))") {
		t.Errorf("with no hosts the profile is:\n%s", got)
	}
}
