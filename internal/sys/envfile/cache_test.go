package envfile

import (
	"log/slog"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnEnvironmentIsOnDiskExactlyWhileItIsStagedOrWanted(t *testing.T) {
	f, err := OpenCache(t.TempDir(), nil, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"KEY=1"}
	has := func(when string, want []string) {
		t.Helper()
		kept := f.Get("s")
		if onDisk, err := f.files.Read("s"); err != nil || !cmp.Equal(want, onDisk) || !cmp.Equal(want, kept) {
			t.Fatalf("%s, memory has %q and the disk %q (%v)", when, kept, onDisk, err)
		}
	}
	stage := func() (release func()) {
		release, err := f.Stage(t.Context(), "s", env)
		if err != nil {
			t.Fatal(err)
		}
		return release
	}

	stage()()
	has("after a message that was turned away", nil)

	release := stage()
	f.Forget("s")
	has("after earlier work ended", env)
	if f.Want("s", []string{"KEY=2"}) || !f.Want("s", env) {
		t.Fatal("it is taken for another")
	}
	release()
	has("after a message was admitted", env)

	f.Forget("s")
	release = stage()
	f.Want("s", env)
	release()
	f.Sweep(t.Context(), "s")
	has("after a late sweep", env)

	f.Forget("s")
	f.Sweep(t.Context(), "s")
	has("after the last work ended", nil)
}
