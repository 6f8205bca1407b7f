package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// An archive is the folder of Claude Code's settings and transcripts.
type archive string

// ArchiveFolder implements [agent.Archivist].
func (Adapter) ArchiveFolder(process proc.Spec) string {
	folder, _ := configFolder(process)
	return folder
}

// Archive implements [agent.Archivist].
func (Adapter) Archive(folder string) agent.Archive { return archive(folder) }

func (a archive) Transcripts() map[string]string {
	paths, root := map[string]string{}, filepath.Join(string(a), "projects")
	projects, _ := os.ReadDir(root)
	for _, project := range projects {
		files, _ := os.ReadDir(filepath.Join(root, project.Name()))
		for _, file := range files {
			if id, found := strings.CutSuffix(file.Name(), ".jsonl"); found && uuid.Validate(id) == nil {
				paths[id] = filepath.Join(root, project.Name(), file.Name())
			}
		}
	}
	return paths
}

// A messageRow is a [row] with what was said.
type messageRow struct {
	Type                                  frameType
	UUID, Cwd                             string
	Timestamp                             time.Time
	IsMeta, IsSidechain, IsCompactSummary bool
	Message                               struct {
		Model string
		// Content is a string or a list of blocks.
		Content json.RawMessage
	}
}

func (archive) Opening(path string, wanted func(dir string) bool) (agent.Opening, bool) {
	var opening agent.Opening
	for r := range jsonl.Rows[messageRow](path) {
		if opening.Dir == "" && r.Cwd != "" {
			if opening.Dir = r.Cwd; r.IsSidechain || !wanted(r.Cwd) {
				break
			}
		}
		if r.Type == frameAssistant {
			return opening, opening.Dir != ""
		}
		if r.Type != frameUser || r.IsMeta || r.IsCompactSummary {
			continue
		}
		// A command may be /clear, or may be all that the model was asked.
		said := r.text()
		if command := between(said, "command-name"); command != "" {
			said = strings.TrimSpace(command + " " + between(said, "command-args"))
		} else if isLocalOutput(said) {
			continue
		}
		// The CLI's own ids are random, and ours are derived.
		id, _ := uuid.Parse(r.UUID)
		opening.Prompt, opening.ByDrover = said, id.Version() == 5
		if !strings.HasPrefix(said, "/") {
			return opening, opening.Dir != ""
		}
	}
	return agent.Opening{}, false
}

func (r messageRow) text() string {
	var blocks content
	_ = json.Unmarshal(r.Message.Content, &blocks) // Anything else has no text.
	for _, block := range slices.Backward(blocks) {
		if block.Text != "" {
			return block.Text // What an editor adds comes before the person's words.
		}
	}
	return ""
}

func between(said, tag string) string {
	_, rest, _ := strings.Cut(said, "<"+tag+">")
	inner, _, _ := strings.Cut(rest, "</"+tag+">")
	return inner
}

func isLocalOutput(said string) bool {
	return strings.HasPrefix(said, "<local-command-") || strings.HasPrefix(said, "<bash-")
}

func (archive) AnsweredSince(path string, since time.Time) bool {
	for r := range jsonl.Rows[messageRow](path) {
		// The CLI writes errors in the assistant's name too.
		if r.Type == frameAssistant && r.Message.Model != "<synthetic>" && r.Timestamp.After(since) {
			return true
		}
	}
	return false
}
