package drover

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// The limits on one message.
const (
	MaxPromptBytes          = 4 << 20
	MaxAttachments          = 20
	MaxAttachmentBytes      = 5 << 20
	MaxTotalAttachmentBytes = 20 << 20
	MaxSubtasks             = 50
)

// A Request is a message to send. Only Prompt is needed, and for a new session
// a directory.
type Request struct {
	// ID makes sending safe to repeat. It is generated if empty.
	ID MessageID `json:"id,omitempty"`
	// Session is opened if it does not exist, and named by drover if empty.
	Session string `json:"session,omitempty"`
	// Agent and Dir default to the session's, and may not differ from them.
	Agent string `json:"agent,omitempty"`
	Dir   string `json:"dir,omitempty"`
	// Model is the message's model. The session keeps it for later messages.
	Model string `json:"model,omitempty"`
	// Policy names the tool policy. The session keeps it for later messages.
	Policy string `json:"policy,omitempty"`
	// Sandbox confines this message's agent and its check. It defaults to the config's.
	Sandbox Sandbox `json:"sandbox,omitempty" enum:"auto,namespaces,landlock,seatbelt,none"`
	// Budget is the message's, and SessionBudget the session's from now on. Each
	// limit that they set takes the place of the config's.
	Budget        Budget `json:"budget,omitzero"`
	SessionBudget Budget `json:"sessionBudget,omitzero"`
	// Batch is the session's from this message on.
	Batch  Batch  `json:"batch,omitzero"`
	Prompt string `json:"prompt"`
	// IfBusy defaults to [IfBusyQueue].
	IfBusy      IfBusy       `json:"ifBusy,omitempty" enum:"queue,follow-up,interrupt,drop"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Resume lifts the session's halt, and has this message go ahead of its queue. A retry or a schedule lifts none.
	Resume bool `json:"resume,omitempty"`
	// Review asks for the message's work to be reviewed and fixed once it completes.
	Review bool `json:"review,omitempty"`
	// Worktree gives a new session its own git worktree and branch, from the HEAD of Dir.
	Worktree bool `json:"worktree,omitempty"`
	// NoReview and NoWorktree turn off what a task's terms or the settings would turn on.
	NoReview   bool `json:"noReview,omitempty"`
	NoWorktree bool `json:"noWorktree,omitempty"`
	// Base is the branch, tag or commit at which a new worktree starts, in place of HEAD. It implies Worktree.
	Base string `json:"base,omitempty"`
	// Land and Strategy are a task's from this message on. Each implies Worktree for a new session.
	Land     Land     `json:"land,omitempty" enum:"manual,merge,pr,pr-merge"`
	Strategy Strategy `json:"strategy,omitempty" enum:"squash,merge,rebase"`
	// Delegate lets the agent of a new session start up to so many subtasks. It implies Worktree.
	Delegate int `json:"delegate,omitempty"`
	// Issue is the number of the issue that the task's pull request closes.
	Issue int `json:"issue,omitempty"`
	// Repo, a git URL, gives a new session a worktree of its host's own clone, in place
	// of Dir. That starts from Ref, or else from the repository's HEAD.
	Repo string `json:"repo,omitempty"`
	Ref  string `json:"ref,omitempty"`
	// Push asks for the worktree's branch to be pushed each time a message completes, from this one on.
	// The push goes to Repo, or else to the remote that the repository of Dir pushes to.
	Push bool `json:"push,omitempty"`
	// Labels are what a new session's [Host] must have.
	Labels Labels `json:"labels,omitempty"`
	// Verify is a shell command that must pass before the message completes.
	Verify string `json:"verify,omitempty"`
	// After is a message that must complete first, and whose review must end. If that message has a
	// worktree, a new session gets one too, which starts from that message's branch.
	After MessageID `json:"after,omitempty"`
	// AlsoAfter has more such messages. A new worktree starts from the merge of all their branches.
	AlsoAfter []MessageID `json:"alsoAfter,omitempty"`
	// AfterTasks are tasks that must be ready or landed first. A task's name in After or AlsoAfter means the same.
	AfterTasks []string `json:"afterTasks,omitempty"`
	// Deadline is when the message, or its review, is halted if it is still open. Time spent waiting
	// counts too.
	Deadline time.Time `json:"deadline,omitzero"`
	// DeadlineAs is the Deadline as a person wrote it, such as "8h". A request that repeats an id with the
	// same DeadlineAs counts as a repeat, although its Deadline is later.
	DeadlineAs string `json:"deadlineAs,omitempty"`
	// Caller is filled in by a [Client] that has one.
	Caller *Caller `json:"caller,omitempty"`
}

// Predecessors returns all the messages that the request comes after.
func (r Request) Predecessors() []MessageID {
	if r.After == "" {
		return r.AlsoAfter
	}
	return append([]MessageID{r.After}, r.AlsoAfter...)
}

// A Caller is where a person's command was typed.
type Caller struct {
	// Dir is a new session's directory when the request names none.
	Dir string `json:"dir,omitempty"`
	// Env, as NAME=value, is what the session's agent next starts with. It is
	// kept in an owner-only file while there is work, and never sent back.
	Env []string `json:"env,omitempty"`
}

// An Attachment is a text file, a PDF, or a PNG, JPEG, GIF or WebP image.
type Attachment struct {
	Name string `json:"name"`
	Data []byte `json:"data,omitempty"`
	// Unreadable says why the sender could not read the file. The message is
	// then rejected, and that is on record like any other outcome.
	Unreadable string `json:"unreadable,omitempty"`
}

// Attach reads files for [Request.Attachments]. It reads no more than admission
// needs to see that a limit is passed.
func Attach(paths ...string) []Attachment {
	var attachments []Attachment
	room := MaxTotalAttachmentBytes + 1
	for _, path := range paths {
		attachment := Attachment{Name: filepath.Base(path)}
		data, err := readAtMost(path, min(room, MaxAttachmentBytes+1))
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			attachment.Unreadable = err.Error()
		}
		attachment.Data = data
		room -= len(data)
		attachments = append(attachments, attachment)
	}
	return attachments
}

func readAtMost(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}
