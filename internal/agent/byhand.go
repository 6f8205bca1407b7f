package agent

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover/internal/sys/proc"
)

// An Interactive adapter can open its agent's own interface for a person.
type Interactive interface {
	// Interface turns the configured command into one that resumes a conversation
	// in a terminal. model may be empty. It reports false if it knows no way.
	Interface(process proc.Spec, conversation, model string) (proc.Spec, bool)
}

// An Archivist adapter can read the files in which its agent keeps conversations.
type Archivist interface {
	// ArchiveFolder is where a process would keep them, or "" if that is unknown.
	ArchiveFolder(process proc.Spec) string
	Archive(folder string) Archive
}

// An Archive is one login's conversations. It only reads, and leaves out what it
// cannot make sense of, since its format is the agent's own.
type Archive interface {
	// Transcripts returns the path of each conversation's file, by its id.
	Transcripts() map[string]string
	// Opening reads the start of a transcript. It reports false for a subagent's,
	// for one without a prompt, and for one whose folder is not wanted.
	Opening(path string, wanted func(dir string) bool) (Opening, bool)
	// AnsweredSince reports whether the model has said or done anything since then.
	AnsweredSince(path string, since time.Time) bool

	// Claimed lists the conversations that may have a holder.
	Claimed() []string
	// Holder returns the live process that has a conversation open, if any.
	Holder(conversation string) (Holder, bool)
}

// An Opening is how a conversation began.
type Opening struct {
	Dir      string
	Prompt   string
	ByDrover bool
}

// A Holder is a process that has a conversation open.
type Holder struct {
	Program string
	// PID is 0 if the system does not tell.
	PID int
	// Advice is a clause on how to make it let go.
	Advice string
}

func (h Holder) String() string {
	if h.PID == 0 {
		return h.Program
	}
	return fmt.Sprintf("%s (pid %d)", h.Program, h.PID)
}
