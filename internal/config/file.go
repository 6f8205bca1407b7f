package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/drover-sh/drover/internal/sys/durable"

	"golang.org/x/sys/unix"
)

const maxFileSize = 1 << 20

// A File is a config file that may change while drover runs.
type File struct {
	path string
	// spare is where the last good settings outlive the process, if anywhere.
	spare string

	mu sync.Mutex
	// data is what was parsed last. No bytes at all parse to the defaults.
	data []byte
	// err is the mistake in data, if it has one.
	err     error
	good    Config
	unsaved bool
	// restful is how the file looked when data was read, if a later change must show.
	restful fileLook
	fleet   *Fleet
}

// Two writes that are closer than this may leave a file with the same times.
const coarsestClock = 3 * time.Second

// A fileLook is zero if there is no file to look at.
type fileLook struct {
	inode             uint64
	size              int64
	modified, changed unix.Timespec
}

func lookAt(path string) fileLook {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return fileLook{}
	}
	return fileLook{stat.Ino, stat.Size, stat.Mtim, stat.Ctim}
}

// NewFile returns the file at path, which need not exist.
func NewFile(path string) *File {
	return &File{path: path, good: Default()}
}

// NewKeptFile is [NewFile] with a copy of the last good settings at spare. Open
// work must not fall back on the defaults, and so on another login, because the
// daemon restarted while the file had a typo.
func NewKeptFile(path, spare string) *File {
	f := NewFile(path)
	f.spare = spare
	if data, err := ReadFile(spare); err == nil {
		if config, err := Parse(spare, data); err == nil {
			f.data, f.good = data, config
		}
	}
	return f
}

// Load returns the settings that the file holds now, or the defaults if there
// is no file. Beside an error it returns the last good settings. It is safe for
// concurrent use.
//
// It compares the bytes, and parses them only if they differ. It spares the read
// only while a file that has long been at rest looks the same.
func (f *File) Load() (Config, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	config, err := f.load()
	if f.fleet != nil {
		config.Fleet = *f.fleet
	}
	return config, err
}

// FixFleet has [File.Load] give the settings that the daemon started with, which
// flags may have outranked.
func (f *File) FixFleet(settings Fleet) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fleet = &settings
}

func (f *File) load() (Config, error) {
	look := lookAt(f.path)
	if look == f.restful && look != (fileLook{}) && !f.unsaved {
		return f.good, f.err
	}
	data, err := ReadFile(f.path)
	if f.restful = (fileLook{}); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f.good, err
	}
	if time.Since(time.Unix(look.changed.Unix())) > coarsestClock {
		f.restful = look
	}
	if !bytes.Equal(data, f.data) {
		config, err := Parse(f.path, data)
		f.data, f.err = data, err
		if err == nil {
			f.good, f.unsaved = config, f.spare != ""
		}
	}
	// A full disk is reported by the write that matters, and this one is tried again.
	if f.unsaved && f.err == nil {
		f.unsaved = durable.WriteFile(f.spare, f.data) != nil
	}
	return f.good, f.err
}

// ReadFile looks before it opens, as opening a pipe could block for ever.
func ReadFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: this is not a regular file; replace it with one, or remove it", path)
	case info.Size() > maxFileSize:
		return nil, tooLarge(path)
	}
	return os.ReadFile(path)
}

func tooLarge(path string) error {
	return fmt.Errorf("%s: a config file can be at most %d MiB; shorten it", path, maxFileSize>>20)
}
