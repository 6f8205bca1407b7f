package pgtest

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// An entry is a file, or a folder if it has no content.
type entry struct {
	path    string
	content []byte
}

// template is what initdb made for the first server. Writing it out costs a tenth of running initdb again.
var template struct {
	sync.Mutex
	entries []entry
}

// makeData gives the server its folder "data".
func (s *Server) makeData() {
	for _, e := range s.templateEntries() {
		path := filepath.Join(s.dir, "data", e.path)
		if e.content == nil {
			assert.NoError(s.tb, os.Mkdir(path, 0o700))
		} else {
			assert.NoError(s.tb, os.WriteFile(path, e.content, 0o600))
		}
		s.giveAway(path)
	}
}

func (s *Server) templateEntries() []entry {
	template.Lock()
	defer template.Unlock()
	if template.entries != nil {
		return template.entries
	}
	assert.NoError(s.tb, os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644))
	initdb := s.command(filepath.Join(s.bin, "initdb"), "-D", "template", "-U", "drover", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync",
		// Unlike C, this locale orders text otherwise than by its bytes.
		"--locale=C", "--locale-provider=icu", "--icu-locale=en")
	if output, err := initdb.CombinedOutput(); err != nil {
		s.tb.Fatalf("initdb: %v\n%s", err, output)
	}
	var entries []entry
	made := os.DirFS(filepath.Join(s.dir, "template"))
	assert.NoError(s.tb, fs.WalkDir(made, ".", func(path string, found fs.DirEntry, err error) error {
		e := entry{path: path}
		if err == nil && !found.IsDir() {
			e.content, err = fs.ReadFile(made, path)
		}
		entries = append(entries, e)
		return err
	}))
	template.entries = entries
	return entries
}

// giveAway makes a file that of the user who runs the server.
func (s *Server) giveAway(path string) {
	if os.Geteuid() == 0 {
		assert.NoError(s.tb, os.Chown(path, nobody, nobody))
	}
}
