package engine

import (
	"log/slog"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover/internal/sys/envfile"
)

func TestAnEnvironmentIsOnDiskExactlyWhileItIsStagedOrWanted(t *testing.T) {
	f, err := openEnvFiles(t.TempDir(), nil, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"KEY=1"}
	has := func(when string, want []string) {
		t.Helper()
		kept := f.get("s")
		if onDisk, err := envfile.Read(f.path("s")); err != nil || !cmp.Equal(want, onDisk) || !cmp.Equal(want, kept) {
			t.Fatalf("%s, memory has %q and the disk %q (%v)", when, kept, onDisk, err)
		}
	}
	stage := func() (release func()) {
		release, err := f.stage(t.Context(), "s", env)
		if err != nil {
			t.Fatal(err)
		}
		return release
	}

	stage()()
	has("after a message that was turned away", nil)

	release := stage()
	f.forget("s")
	has("after earlier work ended", env)
	if f.want("s", []string{"KEY=2"}) || !f.want("s", env) {
		t.Fatal("it is taken for another")
	}
	release()
	has("after a message was admitted", env)

	f.forget("s")
	release = stage()
	f.want("s", env)
	release()
	f.sweep(t.Context(), "s")
	has("after a late sweep", env)

	f.forget("s")
	f.sweep(t.Context(), "s")
	has("after the last work ended", nil)
}
