// Package plugin installs drover's mod for Claude Code. Claude Code loads any
// plugin in the user's skills folder, so no settings file is read or written.
package plugin

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/drover-sh/drover/internal/sys/durable"
)

//go:embed mod/.claude-plugin/plugin.json mod/hooks mod/types
var embedded embed.FS

// programFile says where drover is. It also marks the folder as drover's, so it
// is written first.
const programFile = "hooks/program.ts"

// files are the others. Each comes after those that it names, so that Claude
// Code never loads half a plugin.
var files = []string{"types/index.d.ts", "hooks/register.ts", "hooks/hooks.json", ".claude-plugin/plugin.json"}

// A Folder is where the plugin is, or would be, installed.
type Folder string

// Find returns the folder in the configuration that Claude Code would use in
// this environment.
func Find() (Folder, error) {
	config := os.Getenv("CLAUDE_CONFIG_DIR")
	if config == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("HOME is not set, so Claude Code's folder is unknown; set HOME or CLAUDE_CONFIG_DIR")
		}
		config = filepath.Join(home, ".claude")
	}
	// The short name is left for a skill of the user's own about drover.
	dir, err := filepath.Abs(filepath.Join(config, "skills", "drover-plugin"))
	return Folder(dir), err
}

// Install makes the folder hold this build's plugin, which runs the drover at
// program. It reports whether anything had to change.
func (f Folder) Install(program string) (changed bool, err error) {
	if err := f.checkOwner(); err != nil {
		return false, err
	}
	literal, err := json.Marshal(program)
	if err != nil {
		return false, err
	}
	moved, err := f.write(programFile, bytes.Replace(source(programFile), []byte(`"drover"`), literal, 1))
	if err != nil {
		return false, err
	}
	changed, err = f.Refresh()
	return moved || changed, err
}

// Refresh brings an installed plugin up to this build, and leaves any other
// folder alone. Claude Code reloads a plugin whose files change.
func (f Folder) Refresh() (changed bool, err error) {
	if !f.installed() {
		return false, nil
	}
	for _, name := range files {
		wrote, err := f.write(name, source(name))
		if err != nil {
			return changed, err
		}
		changed = changed || wrote
	}
	return changed, nil
}

// Uninstall removes the plugin, and reports whether it was there.
func (f Folder) Uninstall() (changed bool, err error) {
	if err := f.checkOwner(); err != nil || !f.installed() {
		return false, err
	}
	if err := os.RemoveAll(string(f)); err != nil {
		return false, fmt.Errorf("cannot remove the plugin: %w; delete %s by hand", err, f)
	}
	return true, nil
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func (f Folder) installed() bool {
	_, err := os.Stat(f.path(programFile))
	return err == nil
}

// checkOwner refuses a folder with files that drover did not put there.
func (f Folder) checkOwner() error {
	if f.installed() {
		return nil
	}
	// The slash follows a link to a folder.
	return filepath.WalkDir(string(f)+"/", func(_ string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return fmt.Errorf("cannot use the plugin's folder: %w; check CLAUDE_CONFIG_DIR", err)
		case !entry.IsDir():
			return fmt.Errorf("%s holds files that are not drover's plugin; move them away first", f)
		}
		return nil
	})
}

// write leaves a file that is right untouched, since a change reloads the plugin.
func (f Folder) write(name string, data []byte) (changed bool, err error) {
	path := f.path(name)
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return false, nil
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		err = durable.WriteFile(path, data)
	}
	if err != nil {
		return false, fmt.Errorf("cannot write the plugin: %w; check CLAUDE_CONFIG_DIR and the folder's permissions", err)
	}
	return true, nil
}

func source(name string) []byte {
	data, err := embedded.ReadFile("mod/" + name)
	if err != nil {
		panic(err)
	}
	return data
}
