package claude

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/uuid"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// history is what a conversation's transcripts say about one prompt.
type history struct {
	found bool
	// anyMessage is set if they hold a message at all.
	anyMessage bool
	// damaged is set if some part of them could not be read.
	damaged bool
}

// evidence needs to know whether the CLI could resume the conversation. If it
// could though we saw no message, it keeps its transcripts somewhere else.
func (h history) evidence(resumed bool) recovery.Evidence {
	switch {
	case h.found:
		return recovery.Found
	case h.damaged, resumed && !h.anyMessage:
		return recovery.Unclear
	default:
		return recovery.Absent
	}
}

func readHistory(launch agent.Launch) (h history) {
	if launch.Find == "" || uuid.Validate(launch.Conversation) != nil {
		return h
	}
	config, ok := configFolder(launch.Process)
	if !ok {
		return history{damaged: true}
	}
	// A project's folder is named after where the conversation began, by a rule
	// that is the CLI's own.
	root := filepath.Join(config, "projects")
	projects, err := os.ReadDir(root)
	h.damaged = unreadable(err)
	for _, project := range projects {
		err := h.scan(filepath.Join(root, project.Name(), launch.Conversation+".jsonl"), promptUUID(launch.Find))
		h.damaged = h.damaged || unreadable(err)
	}
	return h
}

func unreadable(err error) bool {
	return err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

func configFolder(spec proc.Spec) (string, bool) {
	folder := spec.Getenv("CLAUDE_CONFIG_DIR")
	if folder == "" {
		home := spec.Getenv("HOME")
		if home == "" {
			return "", false
		}
		folder = filepath.Join(home, ".claude")
	}
	return pathutil.From(spec.Dir, folder), true
}

// A row is a line of a transcript. Many are bookkeeping, such as the queue's.
type row struct {
	Type frameType
	UUID string
	// Attachment holds a prompt that was folded into a run under way.
	Attachment struct {
		Type   string
		Source string `json:"source_uuid"`
	}
}

func (h *history) scan(path, prompt string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for lines := jsonl.NewReader(file); !h.found; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		var r row
		if decodeLoosely(line, &r) != nil {
			h.damaged = true
			continue
		}
		h.anyMessage = h.anyMessage || r.Type == frameUser
		h.found = r.Type == frameUser && r.UUID == prompt || r.Attachment.Type == "queued_command" && r.Attachment.Source == prompt
	}
	return nil
}
