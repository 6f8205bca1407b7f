package codex

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/drover-sh/drover/internal/sys/home"
)

// sealFlags keep Codex from the settings, hooks and instructions of a folder.
func sealFlags(dir string) []string {
	dir, _ = filepath.Abs(dir)                // Without a working folder, the start fails anyway.
	key, _ := json.Marshal(home.Resolve(dir)) // TOML reads a JSON string.
	return []string{
		// A linked worktree would inherit the trust of its main work tree.
		"-c", fmt.Sprintf(`projects={%s={trust_level="untrusted"}}`, key),
		// The folders above it are then no part of the project.
		"-c", "project_root_markers=[]",
		"-c", "project_doc_max_bytes=0",
	}
}

type skillState struct {
	Path    string `json:"path"`
	Enabled bool   `json:"enabled"`
}

// disableFolderSkills adds to a thread's options, since Codex loads skills even
// from a folder that it does not trust, and a $name in a prompt invokes one.
func (c client) disableFolderSkills(options threadOptions) error {
	listed, err := await[struct {
		Data []struct {
			Skills []struct {
				skillState
				Scope string
			}
		}
	}](c, "skills/list", struct{}{})
	if err != nil {
		return err
	}
	disabled := []skillState{}
	for _, folder := range listed.Data {
		for _, skill := range folder.Skills {
			// The user's own choices are repeated, so that this list cannot undo them.
			if skill.Scope == "repo" || !skill.Enabled {
				disabled = append(disabled, skillState{Path: skill.Path})
			}
		}
	}
	options.Config["skills.config"] = disabled
	return nil
}
