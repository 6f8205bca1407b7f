package git

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestARemoteThatNeverAnswersIsGivenUp(t *testing.T) {
	repo := &Repo{Root: t.TempDir(), program: "git", env: environment([]string{"PATH=" + os.Getenv("PATH")})}
	for _, l := range []login{{}, {"https://example.test", "token"}} {
		hang := l.command("ls-remote", "--upload-pack=sleep 600 #", ".")
		if hang.patience != remoteLimit {
			t.Fatalf("it may take %s", hang.patience)
		}
		hang.patience = time.Millisecond
		if _, err := repo.run(t.Context(), hang); !errors.Is(err, errTooSlow) {
			t.Errorf("got %v", err)
		}
	}
}
