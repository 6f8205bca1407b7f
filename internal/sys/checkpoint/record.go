package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/durable"
)

// A step is the change from one snapshot to another.
type step struct {
	Before sum `json:"before"`
	After  sum `json:"after,omitempty"`
}

// A record has the checkpoints of one message. One that changed nothing has none.
type record struct {
	Subject
	Roots []string  `json:"roots"`
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended,omitzero"`
	// The step has no After while the message is open, or if that could not be saved.
	step
	Harmful bool `json:"harmful,omitempty"`

	Undone bool `json:"undone,omitempty"`
	// Last is the latest undo or redo, made at LastAt. The next one reverts it.
	Last   step      `json:"last,omitzero"`
	LastAt time.Time `json:"lastAt,omitzero"`
	// Pending is all that the latest command set out to do, until that is on the disk.
	Pending step `json:"pending,omitzero"`
}

func (r record) snapshots() []sum {
	return []sum{r.Before, r.After, r.Last.Before, r.Last.After, r.Pending.Before, r.Pending.After}
}

// ErrNone means that a message has no checkpoint.
var ErrNone = errors.New("no checkpoint")

// recordPath takes no id as it is, since a file system may not tell upper from lower case.
func (s *Store) recordPath(id drover.MessageID) string {
	return filepath.Join(s.recordDir(), string(sumOf([]byte(id))))
}

func (s *Store) read(id drover.MessageID) (record, error) { return readRecord(s.recordPath(id)) }

func readRecord(path string) (r record, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, ErrNone
	} else if err == nil && (json.Unmarshal(data, &r) != nil || len(r.Roots) == 0) {
		err = errDamaged
	}
	return r, err
}

func (s *Store) write(r record) error {
	data, err := json.Marshal(r)
	if err == nil {
		err = os.MkdirAll(s.recordDir(), 0o700)
	}
	if err != nil {
		return err
	}
	return durable.WriteFile(s.recordPath(r.Message), data)
}

// RemoveDrafts removes the records that a killed daemon was writing. It must come before any other use of the store.
func (s *Store) RemoveDrafts() error { return durable.Sweep(s.recordDir()) }

// records returns all that are whole, with the latest first.
func (s *Store) records() (all []record, err error) {
	files, err := os.ReadDir(s.recordDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, f := range files {
		if strings.HasPrefix(f.Name(), ".") {
			continue // It is still being written.
		}
		switch r, err := readRecord(filepath.Join(s.recordDir(), f.Name())); {
		case err == nil:
			all = append(all, r)
		case !errors.Is(err, ErrNone) && !errors.Is(err, errDamaged):
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b record) int { return b.Began.Compare(a.Began) })
	return all, nil
}

// Has reports whether a message still has its checkpoints.
func (s *Store) Has(id drover.MessageID) bool {
	_, err := s.read(id)
	return !errors.Is(err, ErrNone)
}

// Harmful lists the messages whose harm stands, with the latest first. After a crash,
// any that has no checkpoint from its end may have done some.
func (s *Store) Harmful(crashed bool) (ids []drover.MessageID) {
	all, _ := s.records() // What cannot be read cannot be undone either.
	for _, r := range all {
		if (r.Harmful || crashed && r.After == "") && !r.Undone {
			ids = append(ids, r.Message)
		}
	}
	return ids
}

// Keep notes that the harm of some messages was meant. They can still be undone.
func (s *Store) Keep(ctx context.Context, ids []drover.MessageID) error {
	for _, id := range ids {
		r, err := s.read(id)
		if err == nil {
			err = s.use(ctx, r.Roots, true, func(*blobs) (err error) {
				if r, err = s.read(id); err != nil {
					return err
				}
				r.Harmful = false
				return s.write(r)
			})
		}
		if err != nil && !errors.Is(err, ErrNone) {
			return err
		}
	}
	return nil
}
