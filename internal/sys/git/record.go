package git

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/durable"
	"github.com/drover-sh/drover/internal/sys/home"
)

// A record is what drover must be able to trust about a [Checkout]. It is kept in
// drover's state, since an agent can write all of the checkout. Its JSON is a storage format.
type record struct {
	Source location `json:"source"`
	Branch string   `json:"branch,omitempty"`
	Sealed bool     `json:"sealed,omitempty"`
	// Whole is set from when the files are written until their removal begins.
	Whole bool `json:"whole,omitempty"`
	// Linked is the source's folder for a linked work tree, until that is converted.
	Linked string `json:"linked,omitempty"`

	// SetupFiles is the files that a set-up made or changed, each ended by a NUL, and Stamps
	// says how it left each. Excludes has git ignore them.
	SetupFiles []byte   `json:"furniture,omitempty"`
	Stamps     []string `json:"stamps,omitempty"`
	Excludes   []byte   `json:"excludes,omitempty"`
	Prepared   bool     `json:"furnished,omitempty"`
	// Held has the files that were last found to hold the value of a variable.
	Held []drover.LeftOut `json:"held,omitempty"`

	// Synced is the last commit of the branch that both sides had, or the commit of
	// a checkout that has no branch.
	Synced string `json:"synced,omitempty"`
	// Theirs is the last commit to which somebody moved the branch in the source.
	Theirs string `json:"theirs,omitempty"`
	// Waiting is a commit that is set aside until the source's branch can move.
	Waiting string `json:"waiting,omitempty"`

	// Merged has each commit that drover began to merge, the latest last. Conflicts is the unmerged
	// entries of that one as git lists them, until they are resolved.
	Merged    []string `json:"merged,omitempty"`
	Conflicts []byte   `json:"conflicts,omitempty"`

	// Mirrored has the source's refs as they were last copied.
	Mirrored refs `json:"mirrored,omitempty"`
	// Pins are the objects that the source must keep, in order.
	Pins []string `json:"pins,omitempty"`
	// Copied has a digest of each file of the source's git folder, as it was last copied.
	Copied map[string]string `json:"copied,omitempty"`
	// Remotes are those that were written into the checkout's own config.
	Remotes []string `json:"remotes,omitempty"`
}

// A location is a work tree with its git folders.
type location struct {
	Root      string `json:"root"`
	GitDir    string `json:"gitDir"`
	CommonDir string `json:"commonDir"`
}

func digest(s string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s))) }

func recordFile(h home.Home, path string) string {
	return filepath.Join(h.Checkouts(), digest(path)+".json")
}

// readRecord reports false if there is none.
func readRecord(file string) (rec record, found bool, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return rec, false, nil
	} else if err == nil {
		err = json.Unmarshal(data, &rec)
	}
	return rec, err == nil, diskError("read the checkout's record "+file, err)
}

func allRecords(h home.Home) (all []record, err error) {
	files, err := os.ReadDir(h.Checkouts())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, diskError("read the records of checkouts", err)
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".json" {
			rec, _, err := readRecord(filepath.Join(h.Checkouts(), file.Name()))
			if err != nil {
				return nil, err
			}
			all = append(all, rec)
		}
	}
	return all, nil
}

func (c *Checkout) recordFile() string { return recordFile(c.sandbox.Home(), c.Root) }

func (c *Checkout) save() error {
	data, err := json.Marshal(c.record)
	if old, _ := os.ReadFile(c.recordFile()); err != nil || string(old) == string(data) {
		return err
	}
	if err = os.MkdirAll(c.sandbox.Home().Checkouts(), 0o700); err == nil {
		err = durable.WriteFile(c.recordFile(), data)
	}
	return diskError("keep the checkout's record", err)
}

// update runs a change with the record as it is now, while no other change runs.
func (c *Checkout) update(ctx context.Context, change func() error) error {
	unlock, err := lock(ctx, c.Root)
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.load(); err != nil {
		return err
	}
	return change()
}

// locks has a channel of one for each folder.
var locks sync.Map

func lock(ctx context.Context, dir string) (unlock func(), err error) {
	entry, _ := locks.LoadOrStore(dir, make(chan struct{}, 1))
	held := entry.(chan struct{})
	select {
	case held <- struct{}{}:
		return func() { <-held }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// inWorktree reports whether dir lies in a session's worktree, be that of another state folder.
func inWorktree(dir string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(recordFile(home.Home{Dir: filepath.Dir(filepath.Dir(dir))}, dir)) {
			return true
		}
	}
	return false
}
