package drover_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
)

func newClient(t *testing.T, opts drover.Options) *drover.Client {
	t.Helper()
	client, err := drover.NewClient(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func TestWithoutADaemon(t *testing.T) {
	_, err := newClient(t, drover.Options{Home: t.TempDir()}).Status(t.Context(), false)
	if !errors.Is(err, drover.ErrNoDaemon) {
		t.Errorf("got %v, want ErrNoDaemon", err)
	}
}

func TestANameIsNeverARoute(t *testing.T) {
	client := newClient(t, drover.Options{})
	for _, name := range []string{"", ".", "..", "../daemon", "a/stop", "a?all=true", "%2e%2e"} {
		_, err := client.Stop(t.Context(), name)
		if problem, ok := errors.AsType[*drover.Problem](err); !ok || problem.Code != drover.ProblemNotFound {
			t.Errorf("stopping %q: got %v, want not_found", name, err)
		}
	}
}

func TestAttachReadsOnlyWhatAdmissionNeeds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.txt")
	if err := os.WriteFile(path, bytes.Repeat([]byte("x"), 2*drover.MaxAttachmentBytes), 0o600); err != nil {
		t.Fatal(err)
	}
	attachments := drover.Attach(path, path, path, path, path, path, path+".missing")
	total := 0
	for _, attachment := range attachments {
		total += len(attachment.Data)
	}
	if len(attachments[0].Data) != drover.MaxAttachmentBytes+1 || total != drover.MaxTotalAttachmentBytes+1 {
		t.Errorf("read %d bytes of the first and %d in all", len(attachments[0].Data), total)
	}
	if got := attachments[6].Unreadable; got != "no such file or directory" {
		t.Errorf("the missing file is unreadable because %q", got)
	}
}
