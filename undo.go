package drover

// Changes is what a message did to a folder of the person's, as the checkpoints
// before and after it show. In a worktree it has only Undone.
type Changes struct {
	// Files counts those that it added, changed or deleted.
	Files int `json:"files"`
	// Git is set if it changed a git folder: the branches, the index or the stash, say.
	Git bool `json:"git,omitempty"`
	// Harms are listed in the report as a [Need] until the message is undone or kept, or its checkpoint
	// expires.
	Harms []Harm `json:"harms,omitempty"`
	// Unsaved names what the checkpoint before it had no room for, or could not read.
	Unsaved Names `json:"unsaved,omitzero"`
	// Undone is set while the message is taken back.
	Undone bool `json:"undone,omitempty"`
	// Kept is set once a person has accepted its harms.
	Kept bool `json:"kept,omitempty"`
}

// Names holds the first few names of a list, and the list's full length. The names are untrusted.
type Names struct {
	First []string `json:"first"`
	Count int      `json:"count"`
}

// A Harm is something that a message did, and that the person may not want.
type Harm struct {
	Kind  HarmKind `json:"kind"`
	Names Names    `json:"names"`
}

// HarmKind is the kind of a [Harm].
type HarmKind string

// The kinds of harm, from the gravest.
const (
	// HarmGitCode names the git hooks and settings that the message added, and that can run a program.
	HarmGitCode HarmKind = "git_code"
	// HarmRepository names the git folders that it destroyed.
	HarmRepository HarmKind = "repository"
	// HarmCommits names the branches and tags whose commits no branch or tag holds any more.
	HarmCommits HarmKind = "commits"
	// HarmStash names the stash entries that the message dropped.
	HarmStash HarmKind = "stash"
	// HarmChanges names the files whose uncommitted changes it discarded.
	HarmChanges HarmKind = "changes"
	// HarmFiles names the files that it deleted, and that git does not have.
	HarmFiles HarmKind = "files"
	// HarmUnsaved names what the message deleted that no checkpoint has, and so cannot be restored.
	HarmUnsaved HarmKind = "unsaved"
	// HarmUnknown has the reason why drover could not tell what it did.
	HarmUnknown HarmKind = "unknown"
)

// A Diff is what a message or a session changed.
type Diff struct {
	Session string `json:"session"`
	// Messages are those whose changes it has, oldest first.
	Messages []MessageID `json:"messages"`
	// Dir is the folder that the paths start from, and Branch is set for a worktree.
	Dir    string `json:"dir"`
	Branch string `json:"branch,omitempty"`

	Files []FileChange `json:"files"`
	Git   []GitChange  `json:"git"`
	// Patch is in git's format. It only names binary, ignored and very large files.
	Patch string `json:"patch"`
	// Unsaved names what the checkpoints lack.
	Unsaved Names `json:"unsaved,omitzero"`
}

// A FileChange is one file in a [Diff].
type FileChange struct {
	Path       string     `json:"path"`
	Status     FileStatus `json:"status"`
	Insertions int        `json:"insertions"`
	Deletions  int        `json:"deletions"`
	Omitted    Omission   `json:"omitted,omitempty"`
}

// An Omission is why a patch lacks a file's lines.
type Omission string

// The omissions. An ignored file, such as .env, often holds secrets.
const (
	OmittedBinary  Omission = "binary"
	OmittedIgnored Omission = "ignored"
	OmittedLarge   Omission = "large"
)

// FileStatus says what became of a file.
type FileStatus string

// The statuses of a file.
const (
	FileAdded    FileStatus = "added"
	FileModified FileStatus = "modified"
	FileDeleted  FileStatus = "deleted"
)

// A GitChange is one change in a git folder.
type GitChange struct {
	// Name is a ref, HEAD, the index, an entry of the stash, or a file such as a hook.
	Name   string     `json:"name"`
	Status FileStatus `json:"status"`
	// From and To are what a ref, HEAD or an entry of the stash pointed at.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// An UndoRequest says how to take a message or a session back.
type UndoRequest struct {
	// Force undoes even where later changes collide, and overwrites those. They are saved first.
	Force bool `json:"force,omitempty"`
	// Redo takes an earlier undo back.
	Redo bool `json:"redo,omitempty"`
	// Keep changes no file. It accepts the harms, so that they are no longer a need.
	Keep bool `json:"keep,omitempty"`
}

// An UndoResult says what an undo did.
type UndoResult struct {
	Session string `json:"session"`
	// Messages are those that it took back or kept, oldest first. It is empty if all were already in that
	// state.
	Messages []MessageID `json:"messages"`
	Dir      string      `json:"dir"`
	// Branch and Commit are set for a worktree. Commit is the new one, if one was needed.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`

	// Files and Git are what the undo itself changed.
	Files []FileChange `json:"files"`
	Git   []GitChange  `json:"git"`
	// Overwritten names the later changes that Force overwrote.
	Overwritten Names `json:"overwritten,omitzero"`
	// Left names what it could not take back, since no checkpoint has it.
	Left Names `json:"left,omitzero"`
}
