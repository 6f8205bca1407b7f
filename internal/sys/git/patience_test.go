package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/home"
)

func TestARemoteThatNeverAnswersIsGivenUp(t *testing.T) {
	repo := &Repo{Root: t.TempDir(), program: "git", env: environment([]string{"PATH=" + os.Getenv("PATH")})}
	for _, l := range []login{{}, {"https://example.test", "token"}} {
		hang := l.command("ls-remote", "--upload-pack=sleep 600 #", ".")
		hang.patience = time.Millisecond
		if _, err := repo.run(t.Context(), hang); !errors.Is(err, errTooSlow) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnAskpassThatWaitsIsGivenUp(t *testing.T) {
	dir := gittest.New(t)
	dir.Write("dialog", "#!/bin/sh\nsleep 600")
	dir.Write("ssh", "#!/bin/sh\n\"$SSH_ASKPASS\" Passphrase")
	dialog := filepath.Join(dir.Dir, "dialog")
	fill, ssh := []string{"credential", "fill"}, []string{"ls-remote", "host:repo"}
	for _, c := range []struct {
		env    string
		args   []string
		access access
		want   string
	}{
		{"GIT_ASKPASS=" + dialog, fill, reachesRemote, "waits for no person"},
		{"SSH_ASKPASS=" + dialog, ssh, reachesRemote, "waits for no person"},
		{"A=1", fill, reachesRemote, "waits for no person"},
		{"A=1", fill, readOnly, "prompts disabled"},
	} {
		dir.Run("config", "core.askPass", dialog)
		env := append(slices.Clip(dir.Env), c.env, "GIT_SSH="+filepath.Join(dir.Dir, "ssh"), "GIT_SSH_VARIANT=simple")
		repo, err := findGit(dir.Dir, env, confine.New(home.Home{Dir: gittest.TempDir(t)}, config.Config{}, ""))
		if err == nil {
			_, err = repo.run(t.Context(), command{args: c.args, access: c.access, stdin: "url=https://example.test\n", askLimit: time.Millisecond})
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
