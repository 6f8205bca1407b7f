package codex

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// idLength is that of the UUID with which a rollout's name ends.
const idLength = 36

// An archive is the folder of Codex's settings and threads.
type archive string

// ArchiveFolder implements [agent.Archivist].
func (Adapter) ArchiveFolder(process proc.Spec) string {
	switch folder, home := process.Getenv("CODEX_HOME"), process.Getenv("HOME"); {
	case folder != "":
		return pathutil.From(process.Dir, folder)
	case home != "":
		return filepath.Join(home, ".codex")
	}
	return ""
}

// Archive implements [agent.Archivist].
func (Adapter) Archive(folder string) agent.Archive { return archive(folder) }

func (a archive) Transcripts() map[string]string {
	paths, root := map[string]string{}, filepath.Join(string(a), "sessions")
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, _ error) error {
		name, found := strings.CutSuffix(path, ".jsonl")
		if id := name[max(len(name)-idLength, 0):]; found && uuid.Validate(id) == nil {
			paths[id] = filepath.Join(root, path)
		}
		return nil
	})
	return paths
}

// An archivedRecord is a [record] with what was said, and by whom.
type archivedRecord struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type, Role      string
		Cwd, Originator string
		// Source is a name, or an object for a thread that another one spawned.
		Source any
		// Message is a prompt as older versions record it, and Item as newer ones do.
		Message string
		Item    struct {
			Type    string
			Content []struct{ Text string }
		}
	}
}

func (archive) Opening(path string, wanted func(dir string) bool) (agent.Opening, bool) {
	var opening agent.Opening
	for r := range jsonl.Rows[archivedRecord](path) {
		switch p := r.Payload; {
		case opening.Dir == "":
			if _, spawned := p.Source.(map[string]any); spawned || p.Cwd == "" || !wanted(p.Cwd) {
				return opening, false
			}
			opening.Dir, opening.ByDrover = p.Cwd, p.Originator == clientName
		case p.Type == "user_message", p.Item.Type == "UserMessage":
			opening.Prompt = p.Message
			for _, part := range p.Item.Content {
				opening.Prompt += part.Text
			}
			return opening, true
		}
	}
	return opening, false
}

func (archive) AnsweredSince(path string, since time.Time) bool {
	for r := range jsonl.Rows[archivedRecord](path) {
		fromModel := r.Payload.Role == "assistant" || strings.HasSuffix(r.Payload.Type, "_call")
		if r.Type == "response_item" && fromModel && r.Timestamp.After(since) {
			return true
		}
	}
	return false
}

// Interface implements [agent.Interactive].
func (Adapter) Interface(process proc.Spec, conversation, model string) (proc.Spec, bool) {
	// Codex's shared server would have another environment, and would keep the
	// thread after the person has left.
	process.Command = append(slices.Clip(process.Command), "resume", "--no-daemon", "--cd", process.Dir, conversation)
	if model != "" {
		process.Command = append(process.Command, "--model="+model)
	}
	return process, true
}
